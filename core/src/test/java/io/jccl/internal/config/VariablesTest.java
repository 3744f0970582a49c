package io.jccl.internal.config;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class VariablesTest {
    @TempDir
    Path folder;

    @Test
    void theEnvironmentComesBeforeTheUsersFileAndThatBeforeTheSystems() throws IOException {
        write("system", "NCCL_ALGO=system\nNCCL_DEBUG=system\nNCCL_IB_HCA=system");
        write(".nccl.conf", "NCCL_ALGO=home\nNCCL_DEBUG=home\nNCCL_DEBUG=later");
        Variables variables = variables(Map.of("HOME", folder.toString(), "NCCL_ALGO", "environment"));
        assertThat(text(variables, Variable.ALGO)).isEqualTo("environment");
        assertThat(text(variables, Variable.DEBUG)).isEqualTo("home");
        assertThat(text(variables, Variable.IB_HCA)).isEqualTo("system");
        assertThat(text(variables.with(Variable.IB_HCA, "own"), Variable.IB_HCA))
                .isEqualTo("own");
    }

    @Test
    void aNamedFileReplacesTheOneInTheHome() throws IOException {
        write(".nccl.conf", "NCCL_ALGO=home\nNCCL_DEBUG=home");
        Variables variables = variables(Map.of("HOME", folder.toString(), "NCCL_CONF_FILE", write("f", "NCCL_ALGO=f")));
        assertThat(text(variables, Variable.ALGO)).isEqualTo("f");
        assertThat(text(variables, Variable.DEBUG)).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "NCCL_SOCKET_IFNAME==eth0",
                "\uFEFF# NCCL_SOCKET_IFNAME=old\r\n\r\nNCCL_SOCKET_IFNAME==eth0\r\n",
                "  export NCCL_SOCKET_IFNAME='=eth0'  # the fast one",
                "OTHER=1\nNCCL_SOCKET_IFNAME = \"=eth0\" "
            })
    void aFileAsPeopleTypeItGivesTheSame(String text) throws IOException {
        Map<String, String> environment = Map.of("NCCL_CONF_FILE", write("f", text));
        assertThat(text(variables(environment), Variable.SOCKET_IFNAME)).isEqualTo("=eth0");
        assertThat(conf(environment).warnings()).isEmpty();
    }

    @Test
    void whatAFileHoldsInVainIsNamedButNotQuoted() throws IOException {
        String file = write("f", "NCCL_ALGO: Tree\nJCCL_SECRET=hidden\nNCCL_DEBUG=INFO");
        NcclConf conf = conf(Map.of("NCCL_CONF_FILE", file));
        assertThat(conf.entries()).containsOnlyKeys("NCCL_DEBUG");
        assertThat(String.join(" ", conf.warnings()))
                .contains("line 1 of " + file, "line 2")
                .doesNotContain("hidden");
        assertThat(conf(Map.of("NCCL_CONF_FILE", file + "x")).warnings())
                .containsExactly("JCCL ignores NCCL_CONF_FILE: " + file + "x does not exist.");
    }

    @Test
    void aMessageNamesTheVariablesThatTheUserHasSet() throws IOException {
        String file = write("system", "NCCL_IB_HCA=mlx5");
        Variables variables = variables(Map.of(
                "NCCL_SOCKET_FAMILY", "AF_INET6",
                "NCCL_ALGO", "ring",
                "JCCL_ALGO", "tree",
                "RANK", "1",
                "WORLD_SIZE", "2",
                "MASTER_ADDR", "h"));
        assertThat(variables.withUsersNames("JCCL_SOCKET_FAMILY, JCCL_IB_HCA, JCCL_ALGO, JCCL_TLS, JCCL_WORLD_SIZE"))
                .isEqualTo("NCCL_SOCKET_FAMILY, NCCL_IB_HCA in " + file + ", JCCL_ALGO, JCCL_TLS, WORLD_SIZE");
        String ofAnotherRank = "JCCL_IB_HCA is \"x\". Set JCCL_RENDEZVOUS.";
        assertThat(variables.withUsersNames(ofAnotherRank)).isEqualTo(ofAnotherRank);
    }

    @Test
    void theListOfSettingsHasThoseOfNcclsFilesAndNoSecret() throws IOException {
        write("system", "NCCL_IB_HCA=mlx5\nNCCL_DEBUG=WARN\nNCCL_NET=Socket\nNCCL_FILE_TOKEN=hidden");
        Variables variables = variables(Map.of(
                "JCCL_ALGO", "ring",
                "NCCL_DEBUG", "INFO",
                "NCCL_SHM_DISABLE", "1",
                "JCCL_SECRET", "hidden",
                "NCCL_PLUGIN_TOKEN", "hidden",
                "USER", "hidden"));
        assertThat(variables.assignments())
                .containsExactly(
                        "JCCL_ALGO=ring",
                        "NCCL_DEBUG=INFO",
                        "NCCL_IB_HCA=mlx5",
                        "NCCL_NET=Socket",
                        "NCCL_SHM_DISABLE=1");
    }

    private String write(String name, String text) throws IOException {
        return Files.writeString(folder.resolve(name), text).toString();
    }

    private NcclConf conf(Map<String, String> environment) {
        return NcclConf.read(environment, folder.resolve("system").toString());
    }

    private Variables variables(Map<String, String> environment) {
        return new Variables(environment, conf(environment));
    }

    private static String text(Variables variables, Variable variable) {
        return variables.read(variable, text -> text).orElse("");
    }
}
