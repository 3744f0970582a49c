<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 http://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.jccl</groupId>
    <artifactId>jccl-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>jccl-spark</artifactId>
  <description>A communicator for the tasks of a Spark barrier stage</description>

  <properties>
    <jccl.moduleName>io.jccl.spark</jccl.moduleName>
    <!-- These three change together: the last two are what that Spark comes with. -->
    <spark.version>4.3.0</spark.version>
    <spark.nettyVersion>4.2.13.Final</spark.nettyVersion>
    <spark.scalaVersion>2.13.18</spark.scalaVersion>
    <spark.home>${project.build.directory}/spark-home</spark.home>
    <spark.jobJars>${project.build.directory}/job-jars</spark.jobJars>
  </properties>

  <dependencyManagement>
    <dependencies>
      <!-- On a cluster Spark's Netty comes first on the class path, so the tests use that one. -->
      <dependency>
        <groupId>io.netty</groupId>
        <artifactId>netty-bom</artifactId>
        <version>${spark.nettyVersion}</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <dependencies>
    <dependency>
      <groupId>io.jccl</groupId>
      <artifactId>jccl</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.apache.spark</groupId>
      <artifactId>spark-core_2.13</artifactId>
      <version>${spark.version}</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.scala-lang</groupId>
      <artifactId>scala-compiler</artifactId>
      <version>${spark.scalaVersion}</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <pluginManagement>
      <plugins>
        <plugin>
          <artifactId>maven-checkstyle-plugin</artifactId>
          <configuration>
            <testSourceDirectories>
              <directory>${project.basedir}/src/example/java</directory>
              <directory>${project.basedir}/src/test/java</directory>
            </testSourceDirectories>
          </configuration>
        </plugin>
      </plugins>
    </pluginManagement>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <executions>
          <!-- The examples are compiled with the tests, which keeps them out of the library's jar. -->
          <execution>
            <id>default-testCompile</id>
            <configuration>
              <compileSourceRoots>
                <root>${project.basedir}/src/example/java</root>
                <root>${project.basedir}/src/test/java</root>
              </compileSourceRoots>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <executions>
          <!-- Every test needs the cluster of the profile below. -->
          <execution>
            <id>default-test</id>
            <phase>none</phase>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <!-- "package" lays out a Spark installation and the jars of a job. "verify" runs the tests on them, even with
         -DskipTests, which so skips only the other modules'. -->
    <profile>
      <id>local-cluster</id>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-jar-plugin</artifactId>
            <executions>
              <execution>
                <id>examples-and-tests</id>
                <goals>
                  <goal>test-jar</goal>
                </goals>
                <configuration>
                  <outputDirectory>${spark.jobJars}</outputDirectory>
                </configuration>
              </execution>
            </executions>
          </plugin>
          <plugin>
            <artifactId>maven-dependency-plugin</artifactId>
            <executions>
              <execution>
                <id>spark-home</id>
                <phase>package</phase>
                <goals>
                  <goal>copy-dependencies</goal>
                </goals>
                <configuration>
                  <excludeGroupIds>io.jccl,org.agrona</excludeGroupIds>
                  <outputDirectory>${spark.home}/jars</outputDirectory>
                </configuration>
              </execution>
              <execution>
                <id>library</id>
                <phase>package</phase>
                <goals>
                  <goal>copy-dependencies</goal>
                </goals>
                <configuration>
                  <includeGroupIds>io.jccl,org.agrona</includeGroupIds>
                  <outputDirectory>${spark.jobJars}</outputDirectory>
                </configuration>
              </execution>
              <execution>
                <id>adapter</id>
                <phase>package</phase>
                <goals>
                  <goal>copy</goal>
                </goals>
                <configuration>
                  <artifactItems>
                    <artifactItem>
                      <groupId>io.jccl</groupId>
                      <artifactId>jccl-spark</artifactId>
                      <version>${project.version}</version>
                    </artifactItem>
                  </artifactItems>
                  <outputDirectory>${spark.jobJars}</outputDirectory>
                </configuration>
              </execution>
            </executions>
          </plugin>
          <plugin>
            <artifactId>maven-surefire-plugin</artifactId>
            <executions>
              <execution>
                <id>local-cluster</id>
                <phase>integration-test</phase>
                <goals>
                  <goal>test</goal>
                </goals>
                <configuration>
                  <skipTests>false</skipTests>
                  <!-- The driver's share of what spark-submit passes. -->
                  <argLine>-XX:TieredStopAtLevel=1 -XX:+UseSerialGC --enable-native-access=ALL-UNNAMED
                    --add-opens=java.base/java.nio=ALL-UNNAMED --add-opens=java.base/sun.nio.ch=ALL-UNNAMED
                    --add-opens=java.base/java.lang.invoke=ALL-UNNAMED --add-opens=java.base/java.util=ALL-UNNAMED
                    --sun-misc-unsafe-memory-access=allow</argLine>
                  <redirectTestOutputToFile>true</redirectTestOutputToFile>
                  <environmentVariables>
                    <SPARK_HOME>${spark.home}</SPARK_HOME>
                    <SPARK_LOCAL_IP>127.0.0.1</SPARK_LOCAL_IP>
                    <SPARK_SCALA_VERSION>2.13</SPARK_SCALA_VERSION>
                  </environmentVariables>
                  <systemPropertyVariables>
                    <jccl.jobJars>${spark.jobJars}</jccl.jobJars>
                    <jccl.sparksNetty>${spark.nettyVersion}</jccl.sparksNetty>
                  </systemPropertyVariables>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
