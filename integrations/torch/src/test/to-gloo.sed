# Turns examples/train_ddp.py into the same program on Gloo.
/^import jccl/d
s/"jccl")/"gloo")/
# Gloo's thread aborts the process if it frees its last call while Python shuts down, so the program skips the shutdown.
$a import os; sys.stdout.flush(); os._exit(0)
