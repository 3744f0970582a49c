<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 http://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.jccl</groupId>
    <artifactId>jccl-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>jccl-system-tests</artifactId>
  <description>Tests of the whole library, with real threads, processes and sockets</description>

  <properties>
    <maven.install.skip>true</maven.install.skip>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.jccl</groupId>
      <artifactId>jccl</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.jccl</groupId>
      <artifactId>jccl-transport-nvlink</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.jccl</groupId>
      <artifactId>jccl-lab</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.jccl</groupId>
      <artifactId>jccl-bench</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.jccl</groupId>
      <artifactId>jccl-cli</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.tngtech.archunit</groupId>
      <artifactId>archunit</artifactId>
      <version>1.5.1</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.code-intelligence</groupId>
      <artifactId>jazzer-junit</artifactId>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <!-- About half of these tests sleep, and the others seldom keep more than one core busy. -->
          <forkCount>2</forkCount>
          <systemPropertyVariables>
            <!-- Lets the tests marked @SideBySide overlap. All others still run one at a time. -->
            <junit.jupiter.execution.parallel.enabled>true</junit.jupiter.execution.parallel.enabled>
            <junit.jupiter.execution.parallel.config.strategy>fixed</junit.jupiter.execution.parallel.config.strategy>
            <junit.jupiter.execution.parallel.config.fixed.parallelism>7</junit.jupiter.execution.parallel.config.fixed.parallelism>
            <junit.jupiter.execution.parallel.config.fixed.max-pool-size>7</junit.jupiter.execution.parallel.config.fixed.max-pool-size>
            <junit.jupiter.testclass.order.default>org.junit.jupiter.api.ClassOrderer$OrderAnnotation</junit.jupiter.testclass.order.default>
          </systemPropertyVariables>
        </configuration>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <profile>
      <id>heavy</id>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-surefire-plugin</artifactId>
            <configuration>
              <!-- After a build, -Dmaven.main.skip -Dmaven.test.skip then skips the compilers but not these tests. -->
              <skip>false</skip>
              <skipTests>false</skipTests>
              <!-- Classes overlap only within one JVM. -->
              <forkCount>1</forkCount>
              <groups>heavy</groups>
              <excludedGroups>rdma</excludedGroups>
              <!-- Seven tests share the machine, so each gets twice as long before it counts as hung. -->
              <systemPropertyVariables>
                <jccl.slowdown>2</jccl.slowdown>
              </systemPropertyVariables>
              <properties>
                <configurationParameters>junit.jupiter.execution.timeout.default = 6m</configurationParameters>
              </properties>
            </configuration>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
