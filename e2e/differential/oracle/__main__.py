"""Print seeded scheduling cases, each with the stock scheduler's answer, as JSON lines.

usage: python3 -m oracle FIRST_SEED COUNT
"""

import gc
import json
import random
import signal
import sys

from . import stock
from .cases import make_case
from .drafts import make_draft


def main() -> None:
    first, count = map(int, sys.argv[1:])
    stock.start()
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # the reader stops when it has enough
    gc.freeze()  # nova's modules are large, and not worth scanning again
    for seed in range(first, first + count):
        case = make_case(random.Random(seed))
        print(json.dumps({"seed": seed, **case, "stock": stock.answer(case), "draft": make_draft(random.Random(seed))}))


main()
