package io.jccl.system.programs;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.internal.util.Downcalls;
import io.jccl.schedule.Collective;
import io.jccl.system.support.Case;
import io.jccl.system.support.Memory;
import io.jccl.system.support.Op;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * Makes three checked all-gathers, and prints how many of them read a peer's buffer. On rank 1, seccomp forbids that
 * from the call that the argument numbers. Call 0 is the start of the job.
 */
public final class ForbiddenReads {
    private static final int BYTES = 100_000;
    private static final int PR_SET_SECCOMP = 22;
    private static final int PR_SET_NO_NEW_PRIVS = 38;
    private static final int SECCOMP_MODE_FILTER = 2;

    private ForbiddenReads() {}

    public static void main(String[] arguments) {
        int forbiddenFrom = System.getenv("JCCL_RANK").equals("1") ? Integer.parseInt(arguments[0]) : -1;
        forbidIf(forbiddenFrom == 0);
        try (Communicator comm = Communicator.fromEnvironment()) {
            for (int call = 1; call <= 3; call++) {
                forbidIf(forbiddenFrom == call);
                new Case(Collective.ALL_GATHER, "auto", DataType.INT8, Op.SUM, BYTES, false, true, Memory.NATIVE, call)
                        .check(comm);
            }
            System.out.println(comm.counters().get("singleCopy.bytes") / BYTES);
        }
    }

    /** Makes process_vm_readv fail with EPERM on this thread, as a container's filter may. */
    private static void forbidIf(boolean condition) {
        if (!condition) {
            return;
        }
        long number = System.getProperty("os.arch").equals("aarch64") ? 270 : 310;
        long loadNumber = 0x20;
        long skipOneUnlessEqual = 0x15 | 1L << 24 | number << 32;
        long refuse = 0x06 | 0x00050001L << 32;
        long allow = 0x06 | 0x7fff0000L << 32;
        MemorySegment filter = Arena.global().allocateFrom(JAVA_LONG, loadNumber, skipOneUnlessEqual, refuse, allow);
        MemorySegment program = Arena.global().allocateFrom(JAVA_LONG, 4, filter.address());
        if (Downcalls.libc("prctl", PR_SET_NO_NEW_PRIVS, 1).intValue() != 0
                || Downcalls.libc("prctl", PR_SET_SECCOMP, SECCOMP_MODE_FILTER, program.address())
                                .intValue()
                        != 0) {
            throw new IllegalStateException("The kernel has refused the filter.");
        }
    }
}
