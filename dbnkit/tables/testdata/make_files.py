"""Writes the test files with pandas, pyarrow and openpyxl. Run it in this folder. The data is made up."""

from datetime import date, datetime, time
from decimal import Decimal

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

pd.DataFrame({
    "id": pd.Categorical(["007", None, "天"]),
    "count": pd.array([2**62 + 1, None, -3], dtype="Int64"),
    "small": pd.array([4_000_000_000, 0, 1], dtype="uint32"),
    "x": [1 / 3, None, 4e-300],
    "single": pd.array([0.5, None, 0.1], dtype="float32"),
    "on": pd.array([True, None, False], dtype="boolean"),
    "day": [date(1969, 12, 31), None, date(2024, 2, 29)],
    "stamp": pd.to_datetime(["1969-12-31 23:59:59.000000001", None, "2024-01-01 00:00:00.0"]),
    "local": pd.date_range("2024-03-30", periods=3, tz="Europe/Berlin"),
    "clock": [time(14, 5), None, time(0, 0, 1, 500)],
    "price": [Decimal("-1.10"), None, Decimal("12345.67")],
    "nothing": [None, None, None],
}, index=pd.RangeIndex(2000, 2006, 2, name="year")).to_parquet("types.parquet", row_group_size=2)
pq.write_table(pa.table({"t": [datetime(1950, 1, 2, 3, 4, 5)]}), "spark.parquet", use_deprecated_int96_timestamps=True, compression="zstd")
pd.DataFrame({"tags": [[1], [2, 3]]}).to_parquet("nested.parquet")

with pd.ExcelWriter("book.xlsx") as book:
    pd.DataFrame({
        "id": ["007", "007", "7"],
        "day": [date(2024, 2, 28), date(2024, 2, 29), date(1900, 1, 1)],
        "stamp": [datetime(2024, 1, 1), datetime(2024, 1, 1, 0, 0, 1, 500_000), None],
        "x": [1 / 3, None, 1],
        "on": [True, False, True],
    }).set_index(["id", "day"]).to_excel(book, sheet_name="log", startrow=2)
    book.sheets["log"]["A1"] = "Station log"
    book.sheets["log"]["D4"].number_format = '0.0 "days"'
    pd.DataFrame({"x": [1, "=A2+1"]}).to_excel(book, sheet_name="formulas", index=False)

mac = openpyxl.Workbook()
mac.epoch = openpyxl.utils.datetime.CALENDAR_MAC_1904
for row in [["month", "at"], [date(2020, 3, 1), time(14, 5)]]:
    mac.active.append(row)
mac.active["A2"].number_format = "mmm-yy"
mac.create_sheet("empty")
mac.save("mac.xlsx")

days = pd.DataFrame({
    "day": pd.to_datetime(["1969-12-31", None, "2024-01-05"]),
    "stamp": pd.to_datetime(["2024-01-01 00:00", "2024-01-02 00:00", "2024-01-02 06:00"]),
    "x": [1.234, 5.678, 2.125],
    "typed": ["1,5", "2,25", "3"],
})
days.to_parquet("days.parquet", row_group_size=2)
days.to_excel("days.xlsx", index=False)
