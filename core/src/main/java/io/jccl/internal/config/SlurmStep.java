package io.jccl.internal.config;

import io.jccl.internal.config.LaunchInfo.RendezvousHint;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/** The step of a Slurm job in which srun started this process. */
record SlurmStep(LaunchVariables variables) {
    /** A prime, so that the steps of neighbouring jobs stay apart in any range of ports. */
    private static final int STEPS_BETWEEN_JOBS = 101;

    private static final Pattern READS_COMMANDS = Pattern.compile("(a|ba|c|da|fi|k|tc|z)?sh|i?python[0-9.]*|jshell");

    /**
     * Returns nothing outside a step of srun. A batch script and salloc's shell also have a SLURM_PROCID, and may have
     * a step number, but theirs are the highest 32-bit numbers, which some versions write as -5 and -6.
     */
    Optional<LaunchInfo> launch() {
        if (!variables.isCount("SLURM_STEP_ID")) {
            return Optional.empty();
        }
        Optional<Integer> size = variables.count("SLURM_STEP_NUM_TASKS").or(() -> variables.count("SLURM_NTASKS"));
        String job = variables.has("SLURM_JOB_ID")
                ? "slurm " + variables.text("SLURM_JOB_ID") + "." + variables.text("SLURM_STEP_ID")
                : "";
        return variables
                .count("SLURM_PROCID")
                .map(rank -> new LaunchInfo("srun", rank, size, job, rendezvous(rank, job)));
    }

    /**
     * Returns a refusal if this process was started at the prompt of {@code srun --pty}, in a step of several tasks.
     * Only task 0 has the terminal: the other shells read {@code /dev/null} and have ended.
     */
    Optional<LaunchInfo> atThePrompt() {
        if (!variables.has("SLURM_PTY_PORT")
                || !variables.isAbove(1, "SLURM_STEP_NUM_TASKS")
                || !descendsFromPrompt()) {
            return Optional.empty();
        }
        String tasks = variables.text("SLURM_STEP_NUM_TASKS");
        String refusal = "This program was started at the prompt of srun --pty, so it runs in only one of the step's "
                + tasks + " tasks. Start it there with `srun --overlap --ntasks " + tasks
                + "`, or use --np of jccl run or jccl bench for a job on this host alone.";
        return Optional.of(LaunchInfo.refused("srun --pty", 1, refusal));
    }

    /** Returns whether the task had these variables from the start, so that no launcher within it has set them. */
    boolean taskBeganWith(List<String> assignments) {
        return task().filter(task -> task.beganWith(assignments)).isPresent();
    }

    /** Returns whether an interactive shell lies between the task and this process. A script would run in all tasks. */
    private boolean descendsFromPrompt() {
        return task().map(task -> {
                    List<ProcessAncestor> lineage = ProcessAncestor.lineage();
                    int end = lineage.contains(task) ? lineage.indexOf(task) + 1 : lineage.size();
                    return lineage.subList(0, end).stream().anyMatch(SlurmStep::showsPrompt);
                })
                .orElse(true);
    }

    private Optional<ProcessAncestor> task() {
        return variables.count("SLURM_TASK_PID").map(ProcessAncestor::new);
    }

    /** Returns whether a process is interactive, as a shell or an interpreter is whose arguments are all options. */
    private static boolean showsPrompt(ProcessAncestor process) {
        String name = process.name();
        return READS_COMMANDS.matcher(name).matches()
                && process.commandLine().stream()
                        .skip(1)
                        .allMatch(word -> word.startsWith("-") || word.endsWith("/" + name));
    }

    private RendezvousHint rendezvous(int rank, String job) {
        List<String> nodes = variables
                .all()
                .readNamed("SLURM_STEP_NODELIST", NodeList::expand)
                .orElse(List.of());
        List<Integer> tasks = variables
                .all()
                .readNamed("SLURM_STEP_TASKS_PER_NODE", NodeList::expandCounts)
                .orElse(List.of());
        if (!job.isEmpty() && Math.max(nodes.size(), tasks.size()) == 1) {
            return new LaunchInfo.ThisHost(job);
        }
        if (job.isEmpty() || nodes.isEmpty() || (rank == 0 && !isPlaced() && variables.isAbove(0, "SLURM_NODEID"))) {
            return new LaunchInfo.Unknown();
        }
        long number = (long) variables.count("SLURM_JOB_ID").orElseThrow() * STEPS_BETWEEN_JOBS
                + variables.count("SLURM_STEP_ID").orElseThrow();
        return new LaunchInfo.FirstHost(nodes.getFirst(), number, isPlaced() ? isFirstOn(nodes.getFirst()) : rank == 0);
    }

    private boolean isPlaced() {
        return variables.has("SLURMD_NODENAME") && variables.has("SLURM_LOCALID");
    }

    /** In a heterogeneous step task 0 may be on any node of the sorted list, and no variable says on which. */
    private boolean isFirstOn(String node) {
        return variables.text("SLURMD_NODENAME").equals(node) && !variables.isAbove(0, "SLURM_LOCALID");
    }
}
