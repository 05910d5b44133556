package par

import "sync"

// A Crew works through tasks that may add more tasks, in the order that they were added.
type Crew struct {
	mu      sync.Mutex
	changed sync.Cond
	tasks   []func()
	// How many goroutines it may have, has, and has at a task.
	limit, size, busy int
	relay
}

// NewCrew returns a crew of one, which is the caller of Wait.
func NewCrew() *Crew {
	c := &Crew{limit: 1, size: 1}
	c.changed.L = &c.mu
	return c
}

// Add queues a task.
func (c *Crew) Add(task func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.tasks = append(c.tasks, task)
	c.changed.Signal()
	c.hire()
}

// Allow lets the crew grow to n goroutines.
func (c *Crew) Allow(n int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.limit = max(c.limit, n)
	c.hire()
}

func (c *Crew) hire() {
	for ; c.size < min(c.limit, c.busy+len(c.tasks)); c.size++ {
		go c.work()
	}
}

// Wait works until no task is left. A panic in one resumes here.
func (c *Crew) Wait() {
	c.work()
	c.resume()
}

func (c *Crew) work() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for len(c.tasks)+c.busy > 0 {
		if len(c.tasks) == 0 {
			c.changed.Wait()
			continue
		}
		task := c.tasks[0]
		c.tasks, c.busy = c.tasks[1:], c.busy+1
		c.mu.Unlock()
		func() {
			defer c.catch()
			task()
		}()
		c.mu.Lock()
		c.busy--
	}
	c.changed.Broadcast()
}
