"""Reads the words in pictures and scans, with the Tesseract program."""
