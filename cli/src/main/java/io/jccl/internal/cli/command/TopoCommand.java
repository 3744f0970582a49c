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
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code jccl topo}. */
@Command(
        name = "topo",
        description = "Show how a host's GPUs and adapters are wired, and the best rings and trees through them.",
        footerHeading = "%nExamples:%n",
        footer = {"  jccl topo", "  nvidia-smi topo -m | jccl topo -", "  jccl topo topo.xml --svg > topo.svg"})
public final class TopoCommand extends Subcommand {
    @Parameters(
            arity = "0..1",
            paramLabel = "FILE",
            description = "NCCL's topology XML, or the output of \"nvidia-smi topo -m\". - is standard input."
                    + " Default: this machine as a job sees it, with JCCL_TOPO_FILE.")
    private @Nullable String file;

    @Option(names = "--json", description = "Print JSON.")
    private boolean json;

    @Option(names = "--svg", description = "Print a drawing.")
    private boolean svg;

    @Override
    public Integer call() throws Exception {
        if (json && svg) {
            throw usageError("Give --json or --svg, not both.");
        }
        if (file == null) {
            Supplier<Machine> thisMachine = () -> ThisMachine.read(Variables.of(System.getenv()));
            return root().runInRankJvm(new JobOptions(), () -> show(thisMachine));
        }
        String path = file.equals("-") ? "/dev/stdin" : file;
        return show(() -> TopologyFile.read(path));
    }

    private int show(Supplier<Machine> reader) {
        try {
            System.out.println(render(TopologyReport.of(reader.get())));
            return 0;
        } catch (IllegalArgumentException | SetupException e) {
            return fail(e);
        }
    }

    private String render(TopologyReport report) {
        if (json) {
            return TopologyJson.render(report);
        }
        return svg ? TopologySvg.render(report) : TopologyText.render(report);
    }
}
