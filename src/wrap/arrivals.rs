//! Listens for the command's calls, and plans each on a thread of its own, so that the loop never waits for one.

use std::collections::HashSet;
use std::io::Read;
use std::os::unix::net::{UnixListener, UnixStream};
use std::sync::mpsc::Sender;
use std::sync::{Arc, Mutex, PoisonError};

use super::call::{self, Answer, Call};
use super::planner::{Planned, Planner};
use super::race::{Race, Reading};
use super::shims::{self, Shims};
use super::{delivery, images};
use crate::base::{IoContext, Result};

/// What the threads that listen to the shims tell the session.
pub enum Message {
    /// A call has come in, and is being read.
    Called,
    PassedThrough {
        /// Says why, if the call may route a design that is not timed.
        untimed: Option<String>,
    },
    Arrived(Box<Arrival>),
    /// The call of the build with this name has ended, so nobody waits for its answer.
    HungUp(String),
}

pub struct Arrival {
    pub name: String,
    pub board: String,
    pub planned: Result<(Arc<Race>, Planned)>,
    /// Absent for a command that runs whole.
    pub caller: Option<UnixStream>,
}

/// `wake` hears of each message.
pub fn listen(
    shims: &Shims,
    planner: Arc<Planner>,
    messages: Sender<Message>,
    wake: Sender<()>,
) -> Result<()> {
    let socket = shims::socket_in(shims.dir());
    let listener = UnixListener::bind(&socket).or_site("listen at", &socket);
    let listener = listener.map_err(|error| error.help("set TMPDIR to a folder with a shorter path"))?;
    let listening = Arc::new(Listening { planner, names: Mutex::default(), messages, wake });
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let listening = listening.clone();
            std::thread::spawn(move || listening.serve(stream));
        }
    });
    Ok(())
}

/// What the threads that listen to the shims share.
struct Listening {
    planner: Arc<Planner>,
    /// Held while a call is planned, so that a YoWASP tool's first run, which compiles it, is alone.
    names: Mutex<HashSet<String>>,
    messages: Sender<Message>,
    wake: Sender<()>,
}

impl Listening {
    fn tell(&self, message: Message) {
        let _ = self.messages.send(message);
        let _ = self.wake.send(());
    }

    fn serve(&self, mut stream: UnixStream) {
        let (Ok(call), Ok(caller)) = (call::receive::<Call>(&stream), stream.try_clone()) else { return };
        self.tell(Message::Called);
        let pass_through = |untimed| {
            self.tell(Message::PassedThrough { untimed });
            let _ = call::send(&caller, &Answer::PassThrough);
        };
        let race = match self.planner.read(&call) {
            Ok(Reading::PassThrough) => return pass_through(None),
            Ok(Reading::Untimed(why)) => {
                return pass_through(Some(format!("a call of {} is not timed, since {why}", call.tool())));
            }
            Ok(Reading::Race(race)) => Ok(*race),
            Err(error) => Err(error),
        };
        let arrival = arrive(
            &self.planner,
            race,
            Some(&call),
            &mut self.names.lock().unwrap_or_else(PoisonError::into_inner),
        );
        let name = arrival.name.clone();
        self.tell(Message::Arrived(Box::new(Arrival { caller: Some(caller), ..arrival })));
        // A shim sends nothing more, so this returns when the shim has ended.
        while stream.read(&mut [0]).is_err_and(|cause| cause.kind() == std::io::ErrorKind::Interrupted) {}
        self.tell(Message::HungUp(name));
    }
}

/// Clears the way for a race, and plans it.
pub fn arrive(
    planner: &Planner,
    race: Result<Race>,
    call: Option<&Call>,
    names: &mut HashSet<String>,
) -> Arrival {
    let own =
        race.as_ref().map_or_else(|_| call.map(Call::tool).unwrap_or_default(), |race| race.name.clone());
    let (name, board) = (planner.name(&own, names), planner.board(race.as_ref().ok()));
    let id = board.id.clone();
    let planned = race.and_then(|race| {
        // What is placed anew has no image until the command has made one.
        images::withdraw(&planner.workspace, &planner.wish, |deposit| {
            deposit.manifest.action == name && deposit.manifest.board == id
        })?;
        delivery::clear(&race)?;
        let planned = planner.plan(&race, &name, board, call)?;
        Ok((Arc::new(race), planned))
    });
    Arrival { name, board: id, planned, caller: None }
}
