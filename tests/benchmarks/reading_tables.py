"""How long it takes to read a table of 15 columns, beside what only splitting it into cells takes.

Run: uv run python tests/benchmarks/reading_tables.py [ROWS]
"""

import csv
import random
import sys
import tempfile
import time
from datetime import date, timedelta
from pathlib import Path

import xlsxwriter
from python_calamine import CalamineWorkbook

from policy_studio import Policy

POLICY = """
An invoice has a payer (a customer), a net (money in USD, at least $0), a tax (money in USD), a rate (a percentage),
a quantity (a whole number), a weight (a number of kg), an issue date (a date), a due date (a date, optional),
a region (one of "north", "south") and a city (text).
A customer is a kind of record.
An invoice may or may not be paid. An invoice may or may not be signed.
An invoice may or may not be disputed. An invoice may or may not be urgent.
"""
HEADINGS = "invoice,payer,net,tax,rate,quantity,weight,issue date,due date,region,city,paid,signed,disputed,urgent"


def invoices(count):
    rng = random.Random(0)
    for number in range(count):
        day = date(2025, 1, 1) + timedelta(rng.randrange(700))
        amounts = [rng.randrange(10**6) / 100, rng.randrange(10**5) / 100, rng.randrange(25) / 100]
        details = [rng.randrange(500), rng.randrange(10**4) / 10, day, rng.choice([day + timedelta(30), ""])]
        places = [rng.choice(["north", "south"]), f"Town {rng.randrange(900)}"]
        yield [f"I{number}", f"K{rng.randrange(5000)}", *amounts, *details, *places, *rng.choices(["yes", "no"], k=4)]


def processor_seconds(work):
    start = time.process_time()
    result = work()
    return time.process_time() - start, result


def main(count):
    policy, rows = Policy.from_text(POLICY), [HEADINGS.split(","), *invoices(count)]
    with tempfile.TemporaryDirectory() as folder:
        text, workbook = Path(folder, "invoices.csv"), Path(folder, "invoices.xlsx")
        with text.open("w", newline="") as file:
            csv.writer(file).writerows(rows)
        with xlsxwriter.Workbook(workbook, {"default_date_format": "yyyy-mm-dd"}) as book:
            sheet = book.add_worksheet()
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
        del rows, book, sheet
        splitters = {
            text: lambda: list(csv.reader(text.read_text().splitlines())),
            workbook: lambda: CalamineWorkbook.from_path(workbook).get_sheet_by_index(0).to_python(),
        }
        for path, split in splitters.items():
            splitting = processor_seconds(split)[0]
            reading, accepted = processor_seconds(lambda path=path: policy.load_data(path).tables[0].accepted)
            print(f"{path.name}: {accepted:,} rows in {reading:.1f} s, {reading / splitting:.1f} times the splitting")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 100_000)
