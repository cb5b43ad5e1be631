"""Tables as records: finding the header, and working out what each column holds."""
