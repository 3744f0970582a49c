package io.jccl.system.programs;

import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.CommException;
import io.jccl.Communicator;
import io.jccl.ReduceOp;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/**
 * One rank that does what each line of its input says, and prints how that went. "sum N" makes a checked all-reduce of
 * N elements, "shrink N" shrinks N times, and "exit" closes the communicator.
 */
public final class Scripted {
    private Communicator comm = Communicator.fromEnvironment();

    private Scripted() {}

    public static void main(String[] arguments) throws IOException {
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        StartSignal.await();
        Scripted rank = new Scripted();
        int line = 0;
        for (String command = input.readLine(); !"exit".equals(command); command = input.readLine()) {
            System.out.println("outcome " + ++line + ": " + rank.run(command.split(" ", -1)) + " <<");
        }
        rank.comm.close();
    }

    private String run(String[] command) {
        int count = Integer.parseInt(command[1]);
        try {
            if (command[0].equals("sum")) {
                int[] ones = new int[count];
                Arrays.fill(ones, 1);
                comm.allReduce(ones, ReduceOp.SUM);
                assertThat(Arrays.stream(ones).distinct()).containsExactly(comm.size());
            } else {
                for (int i = 0; i < count; i++) {
                    comm = comm.shrink();
                }
            }
            return "size " + comm.size();
        } catch (CommException e) {
            return e.toString();
        }
    }
}
