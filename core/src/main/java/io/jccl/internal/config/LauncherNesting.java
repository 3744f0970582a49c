package io.jccl.internal.config;

import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * Tells which of several launchers is the innermost. Each passes on the variables of those around it, so only the tree
 * of processes shows their order.
 *
 * @param daemon the nearest ancestor through which a launcher starts its tasks
 * @param task the child of that ancestor that this process is, or descends from
 */
record LauncherNesting(Launcher launcher, ProcessAncestor daemon, ProcessAncestor task) {
    enum Launcher {
        SLURM("slurmstepd.*"),
        HYDRA(".*pmi_proxy"),
        OPEN_MPI("prte(d|run)?|orte(d|run)|mpi(run|exec).*");

        private final Pattern daemon;

        Launcher(String daemon) {
            this.daemon = Pattern.compile(daemon);
        }
    }

    /** Returns nothing where no such ancestor can be seen, as in a container with process ids of its own. */
    static Optional<LauncherNesting> ofThisProcess() {
        List<ProcessAncestor> lineage = ProcessAncestor.lineage();
        for (int i = 1; i < lineage.size(); i++) {
            String name = lineage.get(i).name();
            Optional<Launcher> launcher = Arrays.stream(Launcher.values())
                    .filter(known -> known.daemon.matcher(name).matches())
                    .findFirst();
            if (launcher.isPresent()) {
                return Optional.of(new LauncherNesting(launcher.get(), lineage.get(i), lineage.get(i - 1)));
            }
        }
        return Optional.empty();
    }
}
