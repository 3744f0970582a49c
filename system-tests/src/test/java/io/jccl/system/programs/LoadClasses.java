package io.jccl.system.programs;

import io.jccl.DataType;
import io.jccl.schedule.Collective;
import io.jccl.system.support.Case;
import io.jccl.system.support.LocalRanks;
import io.jccl.system.support.Memory;
import io.jccl.system.support.Op;
import io.jccl.system.support.Wiring;

/** Loads the classes that checked collectives need, so that a JVM can archive them for quicker starts. */
public final class LoadClasses {
    private LoadClasses() {}

    public static void main(String[] arguments) {
        LocalRanks.runOnce(3, Wiring.MIXED, comm -> {
            for (Collective collective : Case.MAIN_COLLECTIVES) {
                for (String algorithm : Case.ALGORITHMS) {
                    new Case(collective, algorithm, DataType.INT64, Op.SUM, 5000, false, false, Memory.VARIED, 1)
                            .check(comm);
                }
            }
        });
    }
}
