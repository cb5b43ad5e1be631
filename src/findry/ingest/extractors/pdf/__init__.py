"""PDF: its text layer, mended where PDFium misreads it, its annotations, and its scans."""
