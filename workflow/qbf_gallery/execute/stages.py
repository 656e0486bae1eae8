"""An entry of several stages within one time limit: preprocessors, solvers and fallbacks."""

from itertools import accumulate

from qbf_gallery.execute.executor import Result, RunExecutor
from qbf_gallery.execute.transforming import Transformer, converted
from qbf_gallery.statuses import Status
from qbf_gallery.store.records import Call


def run_stages(executor: RunExecutor, call: Call) -> Result:
    """A stage may use its share, and what the stages before it have left over."""
    transformer = Transformer(executor)
    data, format = executor.objects.get(call.input), call.format
    total = Result(Status.UNKNOWN)
    for part, share in zip(call.program.parts, accumulate(call.program.settings["shares"]), strict=True):
        given, target = data, part.format_for(format) or format
        if target != format:
            conversion, given = converted(data, format, target)
            total = conversion.after(total)
            if conversion.status == Status.ERROR:
                continue
        seconds = min(share, 1) * call.time - total.wall_s - total.grace_s
        if seconds <= 0:
            total = total._replace(status=Status.TIMEOUT, cause="", exit_code=None)
        elif part.kind == "preprocessor":
            result, reading = transformer.judge(*transformer.start(part, given, target, seconds, call.memory), target)
            total = result.after(total)
            if reading:
                data, format = reading.for_solvers(), target
        else:
            total = Result.of(executor.start(part, given, target, seconds, call.memory)).after(total)
        if total.status == Status.SOLVED:
            break
    return total
