"""An entry of several stages within one time limit: preprocessors, solvers and fallbacks."""

from itertools import accumulate

from qbf_gallery.measuring.transforming import Transformer, converted
from qbf_gallery.measuring.workbench import Result, Workbench
from qbf_gallery.running.store import Call


def run_stages(bench: Workbench, call: Call) -> Result:
    """A stage may use its share, and what the stages before it have left over."""
    transformer = Transformer(bench)
    data, format = bench.objects.get(call.input), call.format
    total = Result("unknown")
    for part, share in zip(call.program.parts, accumulate(call.program.settings["shares"]), strict=True):
        given, target = data, part.format_for(format) or format
        if target != format:
            conversion, given = converted(data, format, target)
            total = conversion.after(total)
            if conversion.status == "error":
                continue
        seconds = min(share, 1) * call.time - total.wall_s
        if seconds <= 0:
            total = total._replace(status="timeout", cause="", exit_code=None)
        elif part.kind == "preprocessor":
            result, reading = transformer.judge(*transformer.start(part, given, target, seconds, call.memory), target)
            total = result.after(total)
            if reading:
                data, format = reading.for_solvers(), target
        else:
            total = Result.of(bench.start(part, given, target, seconds, call.memory)).after(total)
        if total.status == "solved":
            break
    return total
