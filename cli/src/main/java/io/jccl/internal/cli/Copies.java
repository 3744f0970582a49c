package io.jccl.internal.cli;

import io.jccl.SetupException;
import io.jccl.internal.Launch;
import io.jccl.internal.Launchers;
import io.jccl.internal.Seat;
import io.jccl.internal.Variable;
import io.jccl.internal.Variables;
import java.util.Optional;

/** Notices when another launcher has started several copies of a command that starts a job itself. */
final class Copies {
    private Copies() {}

    /** Returns, for example, "mpirun has started 2 copies of this command". */
    static Optional<String> ofThisCommand() {
        Variables variables = Variables.of(System.getenv());
        try {
            Optional<Launch> launch = Launchers.find(variables);
            int copies = launch.flatMap(Launch::size).orElse(1);
            // Kubernetes gives no size, and jccl run only sets JCCL's own variables.
            if (copies == 1 && variables.isSet(Variable.WORLD_SIZE)) {
                copies = Seat.read(variables).size();
            }
            return copies == 1
                    ? Optional.empty()
                    : Optional.of("%s has started %d copies of this command"
                            .formatted(launch.map(Launch::launcher).orElse("A launcher"), copies));
        } catch (SetupException notALaunchersVariable) {
            return Optional.empty();
        }
    }
}
