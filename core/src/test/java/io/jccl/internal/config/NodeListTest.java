package io.jccl.internal.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NodeListTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            gpu-a7                | gpu-a7
            gpu[08-10,15],login   | gpu08 gpu09 gpu10 gpu15 login
            n[9-10]               | n9 n10
            r[1-2]n[1,3]-ib:8     | r1n1-ib:8 r1n3-ib:8 r2n1-ib:8 r2n3-ib:8
            10.0.0.[1-2]          | 10.0.0.1 10.0.0.2
            a, b  n[1, 2],        | a b n1 n2
            [fd00::1]:2,b         | [fd00::1]:2 b
            """)
    void expands(String list, String nodes) {
        assertThat(String.join(" ", NodeList.expand(list))).isEqualTo(nodes);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            n[1-                     | pair up
            n1]                      | pair up
            n[[1]]                   | pair up
            n[]                      | numbers and ranges
            n[a-c]                   | numbers and ranges
            n[3-1]                   | backwards
            n[0-999999999999999999]  | limit of 65536
            a[1-300]b[1-300]         | limit of 65536
            a[1-65536],b             | limit of 65536
            """)
    void refuses(String list, String cause) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> NodeList.expand(list))
                .withMessageContaining(cause);
    }

    @Test
    void expandsCountsWithinTheLimit() {
        assertThat(NodeList.expandCounts("8(x2),1")).containsExactly(8, 8, 1);
        assertThatIllegalArgumentException().isThrownBy(() -> NodeList.expandCounts("8(x999999999)"));
        assertThatIllegalArgumentException().isThrownBy(() -> NodeList.expandCounts("8x2"));
    }
}
