package io.jccl.internal.bench.page;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jccl.internal.bench.parse.Logs;
import io.jccl.internal.bench.parse.ResultFiles;
import io.jccl.internal.bench.parse.Run;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PageTest {
    private static final String LOG = Logs.HEADING + "8 2 float sum -1 2 0.00 0.00 0 2 0.00 0.00 0\n" + Logs.FOOTER;

    @TempDir
    Path folder;

    @Test
    void thePageHoldsTheLibraryAndItsLicenceButNoMarkupFromALog() throws Exception {
        Path log = Files.writeString(folder.resolve("a.log"), "# Simulated: </script><b id=planted>\n" + LOG);
        Path page = folder.resolve("report.html");
        Page.write(List.of(log), page, null);
        assertThat(Files.readString(page))
                .contains("Apache ECharts", "Apache License", "planted")
                .doesNotContain("<b id", folder.toString());
    }

    @ParameterizedTest
    @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE"})
    void aByteOrderMarkAndColoursChangeNothing(String charset) throws Exception {
        Path log = Files.writeString(
                folder.resolve("run.log"), "\uFEFF" + LOG.replace("\n", "\n\033[32m"), Charset.forName(charset));
        assertThat(ResultFiles.read(List.of(log))).containsExactly(Logs.run(LOG));
    }

    @Test
    void runsGetNamesThatTellThemApart() throws Exception {
        Path first =
                Files.writeString(Files.createDirectory(folder.resolve("a")).resolve("x.log"), LOG);
        Path second =
                Files.writeString(Files.createDirectory(folder.resolve("b")).resolve("x.log"), LOG + LOG);
        assertThat(ResultFiles.read(List.of(first, second, first)))
                .extracting(Run::name)
                .containsExactly("a/x.log", "b/x.log #1", "b/x.log #2");
    }

    @Test
    void resultsAreNeverOverwritten() throws Exception {
        Path log = Files.writeString(folder.resolve("a.log"), LOG);
        Path other = Files.writeString(folder.resolve("b.log"), LOG);
        Path link = Files.createSymbolicLink(folder.resolve("link"), log);
        Path page = folder.resolve("report.html");
        assertThatThrownBy(() -> Page.write(List.of(log), link, null)).hasMessageContaining("is an input");
        assertThatThrownBy(() -> Page.write(List.of(log), page, other)).hasMessageContaining("holds results");
        assertThatThrownBy(() -> Page.write(List.of(log), page, page)).hasMessageContaining("cannot be both");
        assertThat(log).hasContent(LOG);
        assertThat(other).hasContent(LOG);
        assertThat(page).doesNotExist();
    }
}
