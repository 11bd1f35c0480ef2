//! An overloaded machine: one core, shared with three busy loops.

use std::process::{Child, Command};

use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};

/// While it lives, all that this thread starts runs on that core.
pub struct Load {
    loops: Vec<Child>,
    cores: CpuSet,
}

impl Load {
    pub fn start() -> Self {
        let (cores, mut one) = (sched_getaffinity(None).unwrap(), CpuSet::new());
        one.set((0..CpuSet::MAX_CPU).find(|&core| cores.is_set(core)).unwrap());
        sched_setaffinity(None, &one).unwrap();
        // A loop ends with this process, however that ends.
        let busy = |_| Command::new("/bin/sh").args(["-c", "while kill -0 $PPID; do :; done"]).spawn().unwrap();
        Self { loops: (0..3).map(busy).collect(), cores }
    }
}

impl Drop for Load {
    fn drop(&mut self) {
        for busy in &mut self.loops {
            busy.kill().and_then(|()| busy.wait()).unwrap();
        }
        sched_setaffinity(None, &self.cores).unwrap();
    }
}
