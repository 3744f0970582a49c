package io.jccl.internal.cli.command;

import io.jccl.SetupException;
import io.jccl.internal.config.LaunchInfo;
import io.jccl.internal.config.Launchers;
import io.jccl.internal.config.RankAndSize;
import io.jccl.internal.config.Variable;
import io.jccl.internal.config.Variables;
import java.util.Optional;

/** Detects that another launcher has started several copies of a command that itself starts a job. */
public final class NestedLaunchCheck {
    private NestedLaunchCheck() {}

    /** Returns, for example, "mpirun has started 2 copies of this command". */
    public static Optional<String> ofThisCommand() {
        Variables variables = Variables.of(System.getenv());
        try {
            Optional<LaunchInfo> launch = Launchers.find(variables);
            int copies = launch.flatMap(LaunchInfo::size).orElse(1);
            // Kubernetes gives no size, and jccl run only sets JCCL's own variables.
            if (copies == 1 && variables.isSet(Variable.WORLD_SIZE)) {
                copies = RankAndSize.read(variables).size();
            }
            return copies == 1
                    ? Optional.empty()
                    : Optional.of("%s has started %d copies of this command"
                            .formatted(launch.map(LaunchInfo::launcher).orElse("A launcher"), copies));
        } catch (SetupException notALaunchersVariable) {
            return Optional.empty();
        }
    }
}
