"""One gate for every request: who calls (`identity`), and what each route needs (`policy`)."""
