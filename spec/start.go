package spec

import (
	"github.com/spidergen/spidergen/spec/expr"
	"github.com/spidergen/spidergen/spec/source"
)

// taskBackends are the backends that can store a task table.
var taskBackends = []string{"mysql", "postgres", "sqlite"}

func (c *checker) checkStart() {
	entries := c.root.Get("start").Elements()
	if len(entries) == 0 {
		c.routeMayBeHidden = true
		c.reportMissingKey(c.root,
			"the spec has no start; if it is only a base for extends, start its file name with _")
	}
	for _, n := range entries {
		start, scope := &Start{}, c.globalScope
		switch c.chooseExclusiveKey(n, "queue", "tasks") {
		case "queue":
			start.Queue = c.checkQueue(n.Get("queue"))
			c.spider.Backends = append(c.spider.Backends, "redis")
			scope = scope.With("seed", expr.CallPageMethod(expr.Of(expr.JSON), "Seed"))
		case "tasks":
			start.Tasks = c.checkTasks(n.Get("tasks"))
			scope = scope.With("task", expr.CallPageMethod(expr.Of(expr.JSON), "Task"))
		}
		start.Request = c.checkRequest(scope, n, requestContext{section: "start"})
		c.spider.Start = append(c.spider.Start, start)
	}
}

func (c *checker) checkQueue(n *source.Node) *Queue {
	queue := &Queue{Key: expr.NewString(c.spider.Name + ":start_urls")}
	if on, _ := n.Bool(); on {
		return queue
	}
	n = wrapInMapping(n, "key")
	c.checkKeys(n, queueSchema)
	if n.Has("key") {
		queue.Key = c.checkText(c.globalScope, n.Get("key"), "queue")
	}
	queue.Type = c.parseChoice(n.Get("type"), "type", queueTypes)
	return queue
}

func (c *checker) checkTasks(n *source.Node) *Tasks {
	n = wrapInMapping(n, "from")
	c.checkKeys(n, tasksSchema)
	from := n.Get("from")
	if from == nil {
		c.reportMissingKey(n, "tasks needs from: the database's URL")
		return nil
	}
	tasks := &Tasks{
		From:    c.checkText(c.globalScope.WithSecrets(), from, "from"),
		Table:   expr.NewString(c.spider.Name + "_tasks"),
		Batches: c.checkText(c.globalScope, n.Get("batches"), "batches"),
	}
	if n.Has("table") {
		tasks.Table = c.checkText(c.globalScope, n.Get("table"), "table")
	}
	c.addTaskBackends(from)
	return tasks
}
