"""Word processors' and presentation programs' formats, and e-books."""
