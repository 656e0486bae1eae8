"""Tools in entry/ whose exit code is decided by a part that the command does not name."""

import subprocess


def _make(lab, *command):
    subprocess.run(command, cwd=lab.folder / "entry", check=True)


def _c_with_library(lab, code, *options):
    lab.write("entry/lib/core.c", f"int code(void) {{ return {code}; }}")
    _make(lab, "gcc", "-shared", "-fPIC", "lib/core.c", "-o", "lib/libcore.so")
    if not (lab.folder / "entry/solver").exists():
        lab.write("entry/main.c", "int code(void); int main(void) { return code(); }")
        _make(lab, "gcc", "main.c", "-Llib", "-lcore", "-o", "solver", *options)


def runpath(lab, code):
    _c_with_library(lab, code, "-Wl,-rpath,$ORIGIN/lib")
    return {"command": "entry/solver {input}"}


def library_path(lab, code):
    _c_with_library(lab, code)
    return lab.script("entry/run.sh", 'D=$(dirname "$0"); LD_LIBRARY_PATH="$D/lib" exec "$D/solver" "$1"')


def static(lab, code):
    """It reads a file beside itself, under a name that it computes."""
    lab.write("entry/solver.ini", chr(code))
    if not (lab.folder / "entry/solver").exists():
        body = 'char name[999]; sprintf(name, "%s.ini", words[0]); return fgetc(fopen(name, "r"));'
        lab.write("entry/main.c", f"#include <stdio.h>\nint main(int count, char **words) {{ {body} }}")
        _make(lab, "gcc", "-static", "main.c", "-o", "solver")
    return {"command": "entry/solver {input}"}


def shell(lab, code):
    lab.script("entry/builds/core", f"exit {code}")
    if not (lab.folder / "entry/bin").exists():
        (lab.folder / "entry/bin").symlink_to("builds")
    return lab.script("entry/run.sh", 'cd "$(dirname "$0")"; exec "$(echo BIN | tr A-Z a-z)/c$(echo ore)"')


def virtual_environment(lab, code):
    if not (lab.folder / "entry/venv").exists():
        lab.write("entry/main.py", "import importlib\nraise SystemExit(importlib.import_module('qs.search').CODE)\n")
        _make(lab, "/usr/bin/python3", "-m", "venv", "--without-pip", "venv")
    (packages,) = lab.folder.glob("entry/venv/lib/*/site-packages")
    lab.write(packages / "qs/__init__.py", "")
    # Python takes a source of the same size and second for the one that it has compiled.
    lab.write(packages / "qs/search.py", f"CODE = {code}" + "\n" * code)
    return {"command": "entry/venv/bin/python entry/main.py {input}"}


def java(lab, code):
    """The class takes its exit code from a resource in a second jar, which only the first one's manifest names."""
    lab.write("entry/lib/code", chr(code))
    _make(lab, "/usr/bin/python3", "-ISm", "zipfile", "-c", "lib/core.jar", "lib/code")
    if not (lab.folder / "entry/solver.jar").exists():
        body = 'System.exit(Main.class.getResourceAsStream("/code").read());'
        method = f"public static void main(String[] words) throws Exception {{ {body} }}"
        lab.write("entry/Main.java", f"class Main {{ {method} }}")
        lab.write("entry/META-INF/MANIFEST.MF", "Main-Class: Main\nClass-Path: lib/core.jar\n")
        _make(lab, "javac", "-J-XX:TieredStopAtLevel=1", "Main.java")
        _make(lab, "/usr/bin/python3", "-ISm", "zipfile", "-c", "solver.jar", "META-INF", "Main.class")
    return {"command": "java -jar entry/solver.jar {input}"}


KINDS = {kind.__name__: kind for kind in (runpath, library_path, static, shell, virtual_environment, java)}
