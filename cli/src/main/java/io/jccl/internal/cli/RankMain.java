package io.jccl.internal.cli;

/** The main class of the JVMs that {@link Main} starts for ranks. They ignore {@code --np} and the hosts. */
public final class RankMain {
    private RankMain() {}

    public static void main(String[] arguments) {
        System.exit(Main.commandLine(true, arguments).execute(arguments));
    }
}
