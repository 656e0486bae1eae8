from qbf_gallery.control.controller import Controller

gallery = Controller(workflow)
RESULTS, SESSION = gallery.results, gallery.session.folder


onstart:
    gallery.start()


onsuccess:
    gallery.succeed()


onerror:
    gallery.fail()
