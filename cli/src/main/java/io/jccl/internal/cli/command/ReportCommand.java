package io.jccl.internal.cli.command;

import io.jccl.internal.bench.page.Page;
import io.jccl.internal.bench.parse.BadFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code jccl report}. */
@Command(
        name = "report",
        description = "Turn results of JCCL and nccl-tests into one HTML page of charts and tables.",
        footerHeading = "%nExamples:%n",
        footer = {"  jccl report jccl.json all_reduce_perf.log", "  jccl report *.log -o cluster.html --csv cluster.csv"
        })
public final class ReportCommand extends Subcommand {
    @Parameters(
            arity = "1..*",
            paramLabel = "FILE",
            description = "The text or JSON output of jccl bench, jccl simulate or nccl-tests.")
    private List<Path> files = new ArrayList<>();

    @Option(names = "-o", paramLabel = "FILE", description = "The page to write. Default: report.html.")
    private Path page = Path.of("report.html");

    @Option(names = "--csv", paramLabel = "FILE", description = "Also write all rows as CSV.")
    private @Nullable Path csv;

    @Override
    public Integer call() {
        try {
            Page.write(files, page, csv).forEach(System.out::println);
        } catch (BadFileException e) {
            return fail(e);
        }
        System.out.println("Wrote " + page + (csv == null ? "" : " and " + csv));
        return 0;
    }
}
