"""Pictures of the pages of PDFs and of images, and the boxes of the matches on them."""
