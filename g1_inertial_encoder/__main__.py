import sys

from g1_inertial_encoder.cli import main

sys.exit(main())
