package io.jccl.system.programs;

import io.jccl.Communicator;
import java.io.IOException;
import java.time.Duration;

/** The rank's side of {@code ProcessRanks.release}, for jobs whose timeout is too short for their JVMs to start in. */
public final class StartSignal {
    private StartSignal() {}

    /** Loads the library, which the timeout under test must not cover either, and waits for a byte of input. */
    public static void await() throws IOException {
        Communicator.builder()
                .timeout(Duration.ofMinutes(3))
                .connectLocally(1)
                .getFirst()
                .close();
        System.out.println("started");
        System.in.read();
    }
}
