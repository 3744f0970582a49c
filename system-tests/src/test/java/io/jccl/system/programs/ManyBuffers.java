package io.jccl.system.programs;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import io.jccl.CommBuffer;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.ReduceOp;
import io.jccl.system.support.LocalRanks;
import io.jccl.system.support.Wiring;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** One of two ranks holds more buffers than Linux allows mappings. It prints how many mappings they take. */
public final class ManyBuffers {
    private static final int BUFFERS = 70_000;

    private ManyBuffers() {}

    static void main() throws IOException {
        // Closing would spend most of the test's time in ending 70,000 arenas.
        LocalRanks job = LocalRanks.start(2, Wiring.SHM);
        Communicator holder = job.comms().getFirst();
        long before = mappings();
        List<CommBuffer> buffers = new ArrayList<>();
        for (int i = 0; i < BUFFERS; i++) {
            buffers.add(holder.allocate(DataType.INT32, i % 1000 == 0 ? 20_000 : 16));
            buffers.getLast().segment().set(JAVA_INT, 0, i);
        }
        long taken = mappings() - before;
        job.run(comm -> {
            for (int i = 0; i < BUFFERS; i += 500) {
                long count = buffers.get(i).count();
                comm.allReduce(comm.rank() == 0 ? buffers.get(i) : comm.allocate(DataType.INT32, count), ReduceOp.SUM);
            }
        });
        for (int i = 0; i < BUFFERS; i++) {
            if (buffers.get(i).segment().get(JAVA_INT, 0) != i) {
                throw new AssertionError("Buffer " + i + " has lost its value.");
            }
        }
        IO.println(taken);
    }

    private static long mappings() throws IOException {
        return Files.readAllLines(Path.of("/proc/self/maps")).size();
    }
}
