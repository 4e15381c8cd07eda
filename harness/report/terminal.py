"""A run in the terminal."""

from rich.console import Console

from harness.exhibits import ReportTable
from harness.report import tables, wording
from harness.report.text import plain, print_list, print_table
from harness.results import Audit, CorpusInfo, Results


def print_corpus(console: Console, corpus: CorpusInfo, audit: Audit) -> None:
    print_table(console, tables.corpus_table(corpus))
    print_list(console, "Notes", corpus.notes)
    print_list(console, "Audit", tables.audit_findings(audit))


def print_results(console: Console, results: Results) -> None:
    notes = [note for system in results.systems for note in system.notes]
    print_list(console, "Notes", dict.fromkeys([*results.corpus.notes, *notes]))
    print_list(console, "Audit", tables.audit_findings(results.audit))
    if len(results.systems) == 1:  # nothing to compare it with, so there is room for detail
        for exhibit in results.systems[0].exhibits:
            if isinstance(exhibit, ReportTable):
                print_table(console, tables.exhibit_of(results, results.systems[0], exhibit))
        for row in results.results:
            if row.utterances:
                print_table(console, tables.errors_table(results, row))

    console.print()
    for tag, sentence in wording.marks(results).items():
        console.print(plain(f"{tag}: {sentence}", "bold yellow"))
    print_table(console, tables.eer_table(results))
    print_list(console, "Take care", wording.cautions(results), "yellow")
    for condition, sentences in wording.verdicts(results).items():
        print_list(console, f"Verdict on {condition}", sentences)
