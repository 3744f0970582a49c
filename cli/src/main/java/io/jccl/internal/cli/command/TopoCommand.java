package io.jccl.internal.cli.command;

import io.jccl.SetupException;
import io.jccl.internal.cli.option.JobOptions;
import io.jccl.internal.cli.topology.TopologyJson;
import io.jccl.internal.cli.topology.TopologyReport;
import io.jccl.internal.cli.topology.TopologySvg;
import io.jccl.internal.cli.topology.TopologyText;
import io.jccl.internal.config.Variables;
import io.jccl.internal.topology.Machine;
import io.jccl.internal.topology.ThisMachine;
import io.jccl.internal.topology.TopologyFile;
import java.io.IOException;
import java.util.concurrent.Callable;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** {@code jccl topo}. */
@Command(
        name = "topo",
        description = "Shows how a host's GPUs and adapters are wired, and the best rings and trees through them.",
        footerHeading = "%nExamples:%n",
        footer = {"  jccl topo", "  nvidia-smi topo -m | jccl topo -", "  jccl topo topo.xml --svg > topo.svg"})
public final class TopoCommand implements Callable<Integer> {
    @Parameters(
            arity = "0..1",
            paramLabel = "FILE",
            description = "NCCL's topology XML, or the output of \"nvidia-smi topo -m\". - is standard input."
                    + " Default: this machine as a job sees it, with JCCL_TOPO_FILE.")
    @Nullable
    String file;

    @Option(names = "--json", description = "Print JSON.")
    boolean json;

    @Option(names = "--svg", description = "Print a drawing.")
    boolean svg;

    @Spec
    CommandSpec spec = CommandSpec.create();

    private final BenchHost host;

    public TopoCommand(BenchHost host) {
        this.host = host;
    }

    @Override
    public Integer call() throws IOException, InterruptedException {
        if (json && svg) {
            throw new ParameterException(spec.commandLine(), "Give --json or --svg, not both.");
        }
        if (file == null) {
            return RankJvm.run(
                    host, new JobOptions(), spec, () -> show(() -> ThisMachine.read(Variables.of(System.getenv()))));
        }
        String path = file.equals("-") ? "/dev/stdin" : file;
        return show(() -> TopologyFile.read(path));
    }

    private int show(Supplier<Machine> reader) {
        Machine machine;
        try {
            machine = reader.get();
        } catch (IllegalArgumentException | SetupException e) {
            spec.commandLine().getErr().println("jccl topo: " + e.getMessage());
            return 1;
        }
        spec.commandLine().getOut().println(render(TopologyReport.of(machine)));
        return 0;
    }

    private String render(TopologyReport report) {
        if (json) {
            return TopologyJson.render(report);
        }
        return svg ? TopologySvg.render(report) : TopologyText.render(report);
    }
}
