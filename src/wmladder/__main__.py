"""`python -m wmladder`"""

from wmladder.ladder.cli import main

if __name__ == "__main__":
    main()
