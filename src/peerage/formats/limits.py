"""The most that Peerage reads. Each is far above what a MOOC needs."""

FILE_BYTES = 4 * 2**30
UNPACKED_BYTES = 2 * 2**30  # read out of one archive or workbook
ARCHIVE_MEMBERS = 1_000_000
NESTING = 100  # of XML elements or JSON values
COLUMNS = 20_000
