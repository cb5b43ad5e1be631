from findry.cli import main

raise SystemExit(main())
