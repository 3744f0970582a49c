package io.jccl.internal.config;

import io.jccl.SetupException;
import java.util.Optional;

/** This process's rank and the job's size, from the settings or else from the launcher. */
public record RankAndSize(int rank, int size) {
    public static RankAndSize read(Variables variables) {
        return find(variables).orElseThrow(() -> unset(Variable.RANK));
    }

    /** Returns nothing only if there is no sign of a job at all. */
    public static Optional<RankAndSize> find(Variables variables) {
        Optional<Integer> rank = variables.read(Variable.RANK, RankAndSize::count);
        Optional<Integer> size = variables.read(Variable.WORLD_SIZE, RankAndSize::count);
        if (rank.isPresent() && size.isPresent()) {
            return Optional.of(checked(rank.get(), size.get()));
        }
        Optional<LaunchInfo> launch = Launchers.find(variables);
        Optional<String> refusal = launch.flatMap(LaunchInfo::refusal);
        if (refusal.isPresent()) {
            throw new SetupException(refusal.get());
        }
        if (launch.isPresent()) {
            return Optional.of(checked(rank.orElse(launch.get().rank()), agreedSize(size, launch.get())));
        }
        if (rank.isPresent() || size.isPresent()) {
            throw unset(rank.isPresent() ? Variable.WORLD_SIZE : Variable.RANK);
        }
        Launchers.refuseIfOneOfSeveral(variables);
        return Optional.empty();
    }

    public static SetupException unset(Variable variable) {
        return new SetupException(variable.fullName() + " is not set. Start the program with `jccl run`, mpirun,"
                + " mpiexec, srun or torchrun, or set JCCL_RANK, JCCL_WORLD_SIZE and JCCL_RENDEZVOUS for each rank.");
    }

    static int count(String text) {
        if (!text.matches("[0-9]{1,9}")) {
            throw new IllegalArgumentException("Write a whole number that is not negative.");
        }
        return Integer.parseInt(text);
    }

    private static int agreedSize(Optional<Integer> setting, LaunchInfo launch) {
        int size = launch.size()
                .or(() -> setting)
                .orElseThrow(() -> new SetupException(
                        "This is rank %d under %s, which does not say how many there are. Set JCCL_WORLD_SIZE."
                                .formatted(launch.rank(), launch.launcher())));
        if (setting.isPresent() && setting.get() != size) {
            throw new SetupException("JCCL_WORLD_SIZE is %d, but %s started %d processes. Unset it."
                    .formatted(setting.get(), launch.launcher(), size));
        }
        return size;
    }

    private static RankAndSize checked(int rank, int size) {
        if (rank >= size) {
            throw new SetupException(
                    "The rank is %d, but the world size is %d. Ranks count from 0.".formatted(rank, size));
        }
        return new RankAndSize(rank, size);
    }
}
