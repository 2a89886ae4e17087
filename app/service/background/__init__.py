"""Work on files runs in child processes: it can be stopped at any instant, its memory is its
own, and it never competes with predictions for the interpreter.
"""
