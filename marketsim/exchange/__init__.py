"""Order books, accounts and the event log, in integers. Knows no trader."""
