"""`python -m nvisel`."""

from nvisel.cli import main

raise SystemExit(main())
