from widesvm.paper.stored_study import main

raise SystemExit(main())
