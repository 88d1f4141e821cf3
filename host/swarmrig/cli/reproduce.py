from argparse import Namespace

from swarmrig.api import worker_count
from swarmrig.errors import InputError
from swarmrig.reproduce.page import check_claims, render
from swarmrig.support.files import refuse_unless_page


def main(options: Namespace) -> int:
    refuse_unless_page(options.out)
    if not options.out.parent.is_dir():
        raise InputError(f"--out {options.out}: name a new file in a folder that exists.")
    claims = []
    for claim in check_claims(worker_count(options.workers)):
        claims.append(claim)
        print(f"{'holds' if claim.holds else 'FAILS'}  {claim.title}", flush=True)
        for row in claim.rows:
            if not row.holds:
                print(f"       {row.what}: predicted {row.predicted}, measured {row.measured}")
    options.out.write_text(render(claims), encoding="utf-8")
    print(f"Report: {options.out}")
    return int(not all(claim.holds for claim in claims))
