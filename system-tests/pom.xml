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
    <jccl.overlapTests>true</jccl.overlapTests>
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
        </configuration>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <profile>
      <id>heavy</id>
      <properties>
        <!-- Seven tests share the machine, so here and below each gets twice as long before it counts as hung. -->
        <jccl.testTimeout>6m</jccl.testTimeout>
      </properties>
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
              <systemPropertyVariables>
                <jccl.slowdown>2</jccl.slowdown>
              </systemPropertyVariables>
            </configuration>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
