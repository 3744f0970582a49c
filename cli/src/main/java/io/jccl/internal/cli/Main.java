package io.jccl.internal.cli;

import io.jccl.internal.bench.ExitStatus;
import io.jccl.internal.cli.command.BenchCommand;
import io.jccl.internal.cli.command.BenchHost;
import io.jccl.internal.cli.command.ClasspathCommand;
import io.jccl.internal.cli.command.DoctorCommand;
import io.jccl.internal.cli.command.ExplainCommand;
import io.jccl.internal.cli.command.FusionCommand;
import io.jccl.internal.cli.command.OverlapCommand;
import io.jccl.internal.cli.command.PointToPointCommand;
import io.jccl.internal.cli.command.ReportCommand;
import io.jccl.internal.cli.command.RunCommand;
import io.jccl.internal.cli.command.SimulateCommand;
import io.jccl.internal.cli.command.StatusCommand;
import io.jccl.internal.cli.command.TopoCommand;
import io.jccl.internal.cli.command.TuneCommand;
import io.jccl.internal.cli.command.VerifyCommand;
import io.jccl.internal.cli.launch.Console;
import io.jccl.internal.cli.launch.LaunchException;
import io.jccl.internal.cli.option.BadSizesException;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.PrintWriter;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.UnmatchedArgumentException;

/** The {@code jccl} command. */
@Command(
        name = "jccl",
        description = "Runs and measures programs that use JCCL, the collective communication library for the JVM.",
        versionProvider = Version.class,
        footerHeading = "%nExamples:%n",
        footer = {
            "  jccl run --np 4 examples/HelloAllReduce.java",
            "  jccl bench all_reduce --np 2 -b 8 -e 64M -f 2",
            "  jccl doctor",
            "  jccl bench --help"
        })
public final class Main {
    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            scope = ScopeType.INHERIT,
            description = "Show this help.")
    boolean help;

    @Option(
            names = {"-V", "--version"},
            versionHelp = true,
            description = "Show the versions of JCCL and Java.")
    boolean version;

    private Main() {}

    public static void main(String[] arguments) {
        System.exit(execute(arguments, new LaunchedRanks()));
    }

    static int execute(String[] arguments, BenchHost host) {
        return commandLine(host).execute(arguments);
    }

    static CommandLine commandLine(BenchHost host) {
        return new CommandLine(new Main())
                .addSubcommand(new CommandLine(new RunCommand()).setStopAtPositional(true))
                .addSubcommand(new CommandLine(new BenchCommand(host))
                        .addSubcommand(new PointToPointCommand.Latency(host))
                        .addSubcommand(new PointToPointCommand.Bandwidth(host))
                        .addSubcommand(new PointToPointCommand.TwoWayBandwidth(host))
                        .addSubcommand(new FusionCommand(host))
                        .addSubcommand(new OverlapCommand(host)))
                .addSubcommand(new VerifyCommand())
                .addSubcommand(new ExplainCommand())
                .addSubcommand(new SimulateCommand())
                .addSubcommand(new TuneCommand(host))
                .addSubcommand(new ReportCommand())
                .addSubcommand(new TopoCommand(host))
                .addSubcommand(new DoctorCommand(host))
                .addSubcommand(new StatusCommand())
                .addSubcommand(new ClasspathCommand())
                .setExpandAtFiles(false)
                .setOverwrittenOptionsAllowed(true)
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setUsageHelpWidth(100)
                .setUsageHelpLongOptionsMaxWidth(28)
                .setParameterExceptionHandler(Main::reportBadUsage)
                .setExecutionExceptionHandler(Main::reportFailure);
    }

    /** Returns the real streams: {@code System.out} would hide that a pipe has closed. */
    public static Console console() {
        return new Console(new FileOutputStream(FileDescriptor.out), new FileOutputStream(FileDescriptor.err));
    }

    private static int reportBadUsage(ParameterException problem, String[] arguments) {
        CommandLine command = problem.getCommandLine();
        String name = command.getCommandSpec().qualifiedName();
        PrintWriter err = command.getErr();
        err.println(name + ": " + problem.getMessage());
        UnmatchedArgumentException.printSuggestions(problem, err);
        err.println("See \"" + name + " --help\".");
        return problem instanceof BadSizesException
                ? ExitStatus.BAD_SIZES
                : command.getCommandSpec().exitCodeOnInvalidInput();
    }

    private static int reportFailure(Exception failure, CommandLine command, ParseResult parsed) throws Exception {
        if (!(failure instanceof LaunchException || failure instanceof IOException)) {
            throw failure;
        }
        command.getErr().println("jccl: " + (failure instanceof LaunchException ? failure.getMessage() : failure));
        return 1;
    }
}
