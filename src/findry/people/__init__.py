"""Who searches: accounts, sealed profiles, and the anonymous counts that come from them."""

FILE_NAME = "people.db"
