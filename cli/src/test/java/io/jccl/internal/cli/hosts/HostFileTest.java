package io.jccl.internal.cli.hosts;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class HostFileTest {
    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(
            strings = {
                "gpu-01 slots=2\ngpu-02\n",
                "gpu-01:2\ngpu-02:1",
                "gpu-01 slots=2\r\n\r\ngpu-02\r\n",
                "gpu-01 slots=2\rgpu-02\r",
                "\uFEFFgpu-01\tslots = 2 \n\t gpu-02\u00A0\n",
                "\033[01;32mgpu-01\033[0m\033[K slots=2\n^[[1mgpu-02[0m\n",
                "# two hosts\ngpu-01:2# the big one, 100% new\ngpu-02 # costs 5$\n#gpu-03\n",
                "gpu-01 Slots=2 rack=7 binding=user:0,1\ngpu-02 ifhn=\n",
                "gpu-01 max-slots=2\ngpu-02 slots=1\ngpu-03 slots=0\n",
                "gpu-01\ngpu-[01-02]\n",
                "gpu-01:2, gpu-02\n",
                "$ cat hosts\ngpu-01:2\ngpu-02\n$ ",
                "(base) ann@login:~/my work$ cat hosts\ngpu-01:2\ngpu-02\n(base) ann@login:~/my work$",
                "\033]0;root@login: ~\007root@login:~# cat hosts\ngpu-01:2\ngpu-02\n",
                "[root@login etc]# cat hosts\ngpu-01:2\ngpu-02\n",
                "bash-5.2# cat hosts\ngpu-01:2\ngpu-02\n",
                "ann@laptop ~ % cat hosts\ngpu-01:2\ngpu-02\n",
                "PS C:\\> type hosts\ngpu-01:2\ngpu-02\n"
            })
    void aFileAsPeopleSaveItGivesWhatACleanOneDoes(String text) throws IOException {
        assertThat(names(Placement.filling(read(text)))).isEqualTo("gpu-01 gpu-01 gpu-02");
    }

    @Test
    void powerShellsEncodingIsRead() throws IOException {
        Path file = Files.writeString(folder.resolve("hosts"), "\uFEFFa:2\r\n", StandardCharsets.UTF_16LE);
        assertThat(names(Placement.filling(HostFile.read(file)))).isEqualTo("a a");
    }

    @Test
    void loginsAndAddressesAreKept() throws IOException {
        assertThat(read("ann@a:2# note\nb user=bob port=2222\nfd00::1\n[fd00::2]:3\n192.0.2.1 username=ann"))
                .extracting(slots -> slots.host() + " " + slots.count())
                .containsExactly(
                        new Host("a", "ann", 0) + " 2",
                        new Host("b", "bob", 2222) + " 1",
                        new Host("fd00::1", "", 0) + " 1",
                        new Host("fd00::2", "", 0) + " 3",
                        new Host("192.0.2.1", "ann", 0) + " 1");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            b 4                      | After the host comes "4"
            127.0.0.1 localhost      | After the host comes "localhost"
            b slot=4                 | After the host comes "slot=4"
            rank 0=b slot=1          | After the host comes "0=b"
            $ cat other              | After the host comes "cat"
            b:8%                     | "b:8%" ends like a shell prompt
            b:8ann@login:~$          | "b:8ann@login:~$" ends like a shell prompt
            slots=4                  | "slots=4" is no host name
            -v                       | "-v" is no host name
            b;c                      | "b;c" is no host name
            b user=-v                | "-v" is no login name
            b slots=                 | slots is ""
            b slots=-1               | slots is "-1"
            b slots=1025             | slots is "1025". Write a whole number of at most 1024
            b:two                    | The count after the colon is "two"
            b:2 slots=3              | The count after the colon and slots= differ
            b slots=2 slots=3        | slots is given twice
            b slots=3 max_slots=2    | There are more slots than max_slots
            b[1-                     | Its brackets do not pair up
            b[1-65536]               | The file passes the limit of 65536 hosts
            <system version="1">     | This is XML
            """)
    void aBrokenLineGetsItsFileNumberAndCause(String line, String cause) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> read("a\n\n" + line + "\n"))
                .withMessageContaining("hosts, line 3: " + cause);
    }

    @Test
    void whatIsNoHostFileIsRefusedAndNeverMeansLocalhost() {
        assertThatIllegalArgumentException().isThrownBy(() -> read("# none\n")).withMessageContaining("names no host");
        assertThatIllegalArgumentException().isThrownBy(() -> read("PK\3\4\0")).withMessageContaining("is no text");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> HostEntry.parseList(" "))
                .withMessageContaining("no host");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> HostFile.read(folder))
                .withMessageContaining("cannot be read");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> HostFile.read(Path.of("/dev/zero")))
                .withMessageContaining("larger than 16 MiB");
    }

    @Test
    void extraRanksGoRoundAgainUpToMaxSlots() throws IOException {
        List<HostEntry> hosts = read("a slots=2 max_slots=3\nb slots=1 max_slots=3\n");
        assertThat(names(Placement.of(hosts, 1))).isEqualTo("a");
        assertThat(names(Placement.of(hosts, 6))).isEqualTo("a a b a b b");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Placement.of(hosts, 7))
                .withMessageContaining("room for 6 ranks");
    }

    @Test
    void aHugeJobIsRefusedBeforeItIsPlaced() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Placement.filling(HostEntry.parseList("n[1-1025]:1024")))
                .withMessageContaining("more than the limit");
    }

    static String names(Placement placement) {
        return placement.hostOfRank().stream().map(Host::name).collect(Collectors.joining(" "));
    }

    private List<HostEntry> read(String text) throws IOException {
        return HostFile.read(Files.writeString(folder.resolve("hosts"), text));
    }
}
