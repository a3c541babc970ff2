package servers

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// Store is a running database or object store.
type Store struct {
	URL  string
	Port string
	// Kill terminates the server immediately, to simulate a crash.
	Kill func()
	// Start restarts a killed server, on the same port and with the same files.
	Start func()
}

// Password is the password of the user "crawler", in the stores that require one.
const Password = "plum-tree-9"

// startStore starts a server by calling launch, which returns the function that kills it.
func startStore(url, port string, launch func() func()) *Store {
	s := &Store{URL: url, Port: port}
	s.Start = func() { s.Kill = launch() }
	s.Start()
	return s
}

// createShortTempDir returns a temporary directory whose path is short enough for a Unix socket.
func createShortTempDir(t testing.TB) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "store")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

func runCommand(t testing.TB, cmd *exec.Cmd) {
	t.Helper()
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", cmd.Path, err, output)
	}
}

func writeFile(t testing.TB, path, text string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

// FindPostgresProgram is FindProgram for PostgreSQL's programs, which Debian installs outside PATH.
func FindPostgresProgram(t testing.TB, name string) string {
	t.Helper()
	return FindProgram(t, "/usr/lib/postgresql/*/bin/"+name, name)
}

// StartPostgres starts a PostgreSQL server.
func StartPostgres(t testing.TB) *Store {
	t.Helper()
	dir, port := createShortTempDir(t), FindFreePort(t)
	data := filepath.Join(dir, "data")
	newCommand := func(name string, args ...string) *exec.Cmd {
		return dropPrivileges(t, exec.Command(FindPostgresProgram(t, name), args...), dir)
	}
	runCommand(t, newCommand("initdb", "-D", data, "-U", "crawler", "-A", "password", "--pwfile",
		writeFile(t, filepath.Join(dir, "password"), Password), "-E", "UTF8", "--no-locale", "--no-sync"))
	return startStore("postgres://crawler:"+Password+"@127.0.0.1:"+port+"/postgres?sslmode=disable", port,
		func() func() {
			server := newCommand("postgres", "-D", data, "-h", "127.0.0.1", "-p", port, "-k", dir)
			kill := startProcess(t, server,
				func() error { return newCommand("pg_isready", "-h", "127.0.0.1", "-p", port, "-U", "crawler").Run() })
			// SIGQUIT also simulates a crash, but unlike SIGKILL it leaves no child process or shared memory behind.
			stop := func() {
				for server.Process.Signal(syscall.SIGQUIT) == nil {
					time.Sleep(10 * time.Millisecond)
				}
				kill()
			}
			t.Cleanup(stop)
			return stop
		})
}

// StartMariaDB starts a MariaDB server, with a database "items".
func StartMariaDB(t testing.TB) *Store {
	t.Helper()
	dir, port := createShortTempDir(t), FindFreePort(t)
	newCommand := func(program string, args ...string) *exec.Cmd {
		commonArgs := []string{"--no-defaults", "--datadir=" + filepath.Join(dir, "data"), "--tmpdir=" + dir}
		return dropPrivileges(t, exec.Command(program, append(commonArgs, args...)...), dir)
	}
	server := FindProgram(t, "mariadbd", "/usr/sbin/mariadbd")
	runCommand(t, newCommand(FindProgram(t, "mariadb-install-db"), "--skip-test-db", "--skip-name-resolve"))
	setup := writeFile(t, filepath.Join(dir, "setup.sql"), "CREATE DATABASE IF NOT EXISTS items;\n"+
		"GRANT ALL ON *.* TO crawler@'127.0.0.1' IDENTIFIED BY '"+Password+"';\n")
	return startStore("mysql://crawler:"+Password+"@127.0.0.1:"+port+"/items", port, func() func() {
		return startProcess(t, newCommand(server, "--bind-address=127.0.0.1", "--port="+port,
			"--socket="+filepath.Join(dir,
				"socket"), "--skip-name-resolve", "--init-file="+setup), newDialCheck("127.0.0.1:"+port))
	})
}

// StartMySQL starts a MySQL server, with a database "items". MariaDB also installs a program named mysqld, so this
// one is found beside ibd2sdi, which only MySQL has.
func StartMySQL(t testing.TB) *Store {
	t.Helper()
	server := filepath.Join(filepath.Dir(FindProgram(t, "ibd2sdi")), "mysqld")
	dir, port := createShortTempDir(t), FindFreePort(t)
	newCommand := func(args ...string) *exec.Cmd {
		commonArgs := []string{
			"--no-defaults", "--user=root", "--datadir=" + filepath.Join(dir, "data"), "--tmpdir=" + dir,
			"--skip-log-bin", "--performance-schema=OFF", "--innodb-redo-log-capacity=32M", "--max-allowed-packet=16M",
		}
		return exec.Command(server, append(commonArgs, args...)...)
	}
	runCommand(t, newCommand("--initialize-insecure"))
	setup := writeFile(t, filepath.Join(dir, "setup.sql"), "CREATE DATABASE IF NOT EXISTS items;\n"+
		"CREATE USER IF NOT EXISTS crawler@'127.0.0.1' IDENTIFIED BY '"+Password+"';\n"+
		"GRANT ALL ON *.* TO crawler@'127.0.0.1';\n")
	return startStore("mysql://crawler:"+Password+"@127.0.0.1:"+port+"/items", port, func() func() {
		return startProcess(t, newCommand("--bind-address=127.0.0.1", "--port="+port, "--mysqlx=OFF",
			"--socket="+filepath.Join(dir, "socket"), "--skip-name-resolve", "--init-file="+setup),
			newDialCheck("127.0.0.1:"+port))
	})
}

// StartPgBouncer starts a pool of two connections to postgres, in transaction mode, and returns its URL.
func StartPgBouncer(t testing.TB, postgres *Store) string {
	t.Helper()
	program, dir, port := FindProgram(t, "pgbouncer", "/usr/sbin/pgbouncer"), createShortTempDir(t), FindFreePort(t)
	users := writeFile(t, filepath.Join(dir, "users"), fmt.Sprintf("%q %q\n", "crawler", Password))
	config := writeFile(t, filepath.Join(dir, "pgbouncer.ini"), strings.Join([]string{
		"[databases]", "postgres = host=127.0.0.1 port=" + postgres.Port,
		"[pgbouncer]", "listen_addr = 127.0.0.1", "listen_port = " + port, "unix_socket_dir =",
		"auth_type = plain", "auth_file = " + users,
		"pool_mode = transaction", "default_pool_size = 2", "server_round_robin = 1", "",
	}, "\n"))
	startProcess(t, dropPrivileges(t, exec.Command(program, config), dir), newDialCheck("127.0.0.1:"+port))
	return strings.Replace(postgres.URL, ":"+postgres.Port, ":"+port, 1)
}

// StartMongoDB starts a MongoDB server.
func StartMongoDB(t testing.TB) *Store {
	t.Helper()
	program, dir, port := FindProgram(t, "mongod"), createShortTempDir(t), FindFreePort(t)
	return startStore("mongodb://127.0.0.1:"+port+"/items", port, func() func() {
		return startProcess(t, exec.Command(program, "--dbpath", dir, "--bind_ip", "127.0.0.1", "--port", port,
			"--nounixsocket", "--setParameter", "diagnosticDataCollectionEnabled=false"),
			newDialCheck("127.0.0.1:"+port))
	})
}

// StartS3 starts SeaweedFS, with a bucket "items". The URL is the endpoint.
func StartS3(t testing.TB) *Store {
	t.Helper()
	program, dir, port := FindProgram(t, "weed"), createShortTempDir(t), FindFreePort(t)
	identities := fmt.Sprintf(`{"identities": [{"name": "crawler",
		"credentials": [{"accessKey": "crawler", "secretKey": %q}],
		"actions": ["Admin", "Read", "Write", "List"]}]}`, Password)
	filer := FindFreePort(t)
	args := []string{
		"server", "-dir=" + dir, "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-master.peers=none",
		"-master.volumeSizeLimitMB=512", "-volume.max=100", "-volume.minFreeSpace=0",
		"-s3", "-s3.port=" + port, "-s3.port.iceberg=0",
		"-s3.config=" + writeFile(t, filepath.Join(dir, "s3.json"), identities), "-filer.port=" + filer,
		"-s3.localSocket=" + filepath.Join(dir, "s3.sock"), "-filer.localSocket=" + filepath.Join(dir, "filer.sock"),
	}
	for _, flag := range []string{
		"master.port", "master.port.grpc", "volume.port", "volume.port.grpc", "filer.port.grpc", "s3.port.grpc",
	} {
		port := FindFreePort(t)
		args = append(args, "-"+flag+"="+port)
		if service, ok := strings.CutSuffix(flag, ".port.grpc"); ok { // no flag configures the path of these sockets
			t.Cleanup(func() { _ = os.Remove("/tmp/seaweedfs-" + service + "-grpc-" + port + ".sock") })
		}
	}
	return startStore("http://127.0.0.1:"+port, port, func() func() {
		server := exec.Command(program, args...)
		server.Dir = dir
		return startProcess(t, server, func() error {
			if err := newDialCheck("127.0.0.1:" + port)(); err != nil {
				return err
			}
			// A bucket is a directory in the filer.
			response, err := http.Post("http://127.0.0.1:"+filer+"/buckets/items/", "", nil)
			if err != nil {
				return err
			}
			return response.Body.Close()
		})
	})
}
