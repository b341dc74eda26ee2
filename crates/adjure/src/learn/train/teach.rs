//! Fits every question's recipe on some rows, reading and asking about each row at most once.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use adjure_core::{Answer, Content, ModelError, Reader, Request};
use adjure_learn::{Familiarity, Features, Lesson, Opinion, Taught, Vocabulary};
use futures_util::{StreamExt, TryStreamExt, stream};

use super::rows::Row;
use super::{Progress, blocking};
use crate::learn::active::Unit;
use crate::learn::pupil::opinions;
use crate::{Decider, Error};

/// A text as a head sees it.
#[derive(Clone)]
pub(super) struct Read {
    text: String,
    pub vector: Vec<f32>,
}

/// The rows of one run, and all that the model has said of them.
pub(super) struct Teacher<'a> {
    pub decider: &'a Decider,
    pub units: Vec<Unit>,
    pub rows: Vec<Row>,
    /// For a model that has vectors, each row that it can read.
    pub reads: Vec<Option<Read>>,
    /// For each unit, its outcomes' descriptions.
    descriptions: Vec<Vec<Read>>,
    /// By row and unit.
    opinions: HashMap<(usize, usize), Opinion>,
    /// What a remote model's server called it.
    pub reported_model: Option<String>,
    progress: &'a (dyn Fn(Progress) + Sync),
}

/// What came of teaching on some rows.
pub(super) struct Course {
    /// The rows that were taught on.
    pub rows: Vec<usize>,
    /// For each unit, the rows that label it and what they taught.
    pub lessons: Vec<(Vec<usize>, Taught)>,
    pub vocabulary: Vocabulary,
    pub familiarity: Option<Familiarity>,
}

/// Turns a failure that is one row's own fault into no result for that row.
pub(super) fn spare<T>(result: Result<T, Error>) -> Result<Option<T>, Error> {
    match result {
        Err(Error::Model {
            source: ModelError::TooLong(_),
            ..
        }) => Ok(None),
        result => result.map(Some),
    }
}

async fn read(reader: &dyn Reader, state: &Content) -> Result<Read, ModelError> {
    let vector = reader.vectors(std::slice::from_ref(state)).await?.concat();
    let text = reader.text(state);
    Ok(Read { text, vector })
}

impl<'a> Teacher<'a> {
    /// Reads every row, if the model has vectors.
    pub async fn new(
        decider: &'a Decider,
        rows: Vec<Row>,
        progress: &'a (dyn Fn(Progress) + Sync),
    ) -> Result<Self, Error> {
        let mut teacher = Self {
            units: Unit::all(decider.decision()),
            reads: Vec::new(),
            descriptions: Vec::new(),
            opinions: HashMap::new(),
            reported_model: None,
            decider,
            rows,
            progress,
        };
        let Some(reader) = decider.model().reader() else {
            return Ok(teacher);
        };
        let this = &teacher;
        let read_row = |row: usize| async move {
            let state = &this.rows[row].input.state;
            let readable = async {
                match reader.unreadable(state).await? {
                    Some(_) => Ok(None),
                    None => read(reader, state).await.map(Some),
                }
            };
            Ok(spare(readable.await.map_err(|error| this.blame(error)))?.flatten())
        };
        let all: Vec<usize> = (0..this.rows.len()).collect();
        let reads = this.each("reading", 256, all, read_row).await?;
        let mut descriptions = Vec::new();
        for unit in &this.units {
            let passages = reader.passages(unit.question()).into_iter();
            let described = passages.map(|text| async move { read(reader, &text.into()).await });
            let described = futures_util::future::try_join_all(described).await;
            descriptions.push(described.map_err(|error| this.blame(error))?);
        }
        (teacher.reads, teacher.descriptions) = (reads, descriptions);
        Ok(teacher)
    }

    pub fn fits_heads(&self) -> bool {
        self.decider.model().reader().is_some()
    }

    pub fn is_readable(&self, row: usize) -> bool {
        self.reads.get(row).is_none_or(Option::is_some)
    }

    /// Runs `work` on each item, `width` at a time, and reports how far it is.
    pub async fn each<I, T, F: Future<Output = Result<T, Error>>>(
        &self,
        step: &'static str,
        width: usize,
        items: Vec<I>,
        work: impl Fn(I) -> F,
    ) -> Result<Vec<T>, Error> {
        let (total, mut done) = (items.len(), 0);
        (self.progress)(Progress { step, done, total });
        let results = stream::iter(items).map(work).buffered(width);
        let counted = results.inspect(|_| {
            done += 1;
            (self.progress)(Progress { step, done, total });
        });
        counted.try_collect().await
    }

    /// Teaches every unit on those of `rows` that have labels and can be read.
    pub async fn teach(&mut self, mut rows: Vec<usize>) -> Result<Course, Error> {
        rows.retain(|row| self.is_readable(*row) && !self.rows[*row].values.is_empty());
        let labelled = |unit: &Unit| -> (Vec<usize>, Vec<usize>) {
            let label = |row: &usize| Some((*row, self.rows[*row].label(unit)?));
            rows.iter().filter_map(label).unzip()
        };
        let (labelled, labels): (Vec<_>, Vec<_>) = self.units.iter().map(labelled).unzip();
        let lesson = |(unit, labels): (&Unit, _)| Lesson::new(&unit.question().kind, labels);
        let mut lessons: Vec<Lesson> = self.units.iter().zip(labels).map(lesson).collect();
        let (mut vocabulary, mut familiarity) = Default::default();
        if self.fits_heads() {
            (lessons, vocabulary, familiarity) = self.fit_heads(&rows, &labelled, lessons).await?;
        }
        loop {
            let mut wanted = Vec::new();
            for (unit, lesson) in lessons.iter().enumerate() {
                wanted.extend(lesson.wanted().into_iter().map(|place| (unit, place)));
            }
            if wanted.is_empty() {
                break;
            }
            let pair = |(unit, place): &(usize, usize)| (labelled[*unit][*place], *unit);
            self.ask(wanted.iter().map(pair).collect()).await?;
            for wish @ (unit, place) in wanted {
                lessons[unit].tell(place, self.opinions[&pair(&wish)].clone());
            }
        }
        let taught = lessons.into_iter().map(Lesson::finish);
        Ok(Course {
            lessons: labelled.into_iter().zip(taught).collect(),
            rows,
            vocabulary,
            familiarity,
        })
    }

    async fn fit_heads(
        &self,
        rows: &[usize],
        labelled: &[Vec<usize>],
        lessons: Vec<Lesson>,
    ) -> Result<(Vec<Lesson>, Vocabulary, Option<Familiarity>), Error> {
        let read = |row: &usize| Some((*row, self.reads[*row].clone()?));
        let reads: BTreeMap<usize, Read> = rows.iter().filter_map(read).collect();
        let kinds = self.units.iter().map(|unit| &unit.question().kind);
        let outcomes = kinds.map(|kind| kind.outcome_count()).sum();
        let prepared = Arc::new(
            blocking(move || {
                let texts: Vec<&str> = reads.values().map(|read| &*read.text).collect();
                let vectors: Vec<&[f32]> = reads.values().map(|read| &*read.vector).collect();
                let vocabulary = Vocabulary::new(&texts, outcomes);
                let familiarity = Familiarity::new(&vectors);
                let features = (reads.into_iter())
                    .map(|(row, read)| (row, vocabulary.features(&read.text, read.vector)));
                let features: HashMap<usize, Features> = features.collect();
                (vocabulary, familiarity, features)
            })
            .await,
        );
        let fit = |(unit, lesson): (usize, Lesson)| {
            let (rows, descriptions) = (labelled[unit].clone(), self.descriptions[unit].clone());
            let reader = self.decider.model().reader();
            let catch_all = reader.and_then(|reader| reader.catch_all(self.units[unit].question()));
            let prepared = prepared.clone();
            blocking(move || {
                let (vocabulary, _, features) = &*prepared;
                let rows: Vec<&Features> = rows.iter().map(|row| &features[row]).collect();
                let describe = |read: Read| vocabulary.features(&read.text, read.vector);
                let descriptions: Vec<Features> = descriptions.into_iter().map(describe).collect();
                Ok(lesson.with_head(&rows, &descriptions, catch_all, vocabulary))
            })
        };
        let lessons = lessons.into_iter().enumerate().collect();
        let lessons = self.each("fitting", 1, lessons, fit).await?;
        Ok((lessons, prepared.0.clone(), prepared.1.clone()))
    }

    /// Gets the opinions that are still missing for these pairs of row and unit.
    async fn ask(&mut self, pairs: Vec<(usize, usize)>) -> Result<(), Error> {
        // The questions of one request in use go in one request here.
        let mut requests: BTreeMap<(usize, Option<String>), Vec<usize>> = BTreeMap::new();
        for (row, unit) in pairs {
            if !self.opinions.contains_key(&(row, unit)) {
                let route = self.units[unit].route.clone();
                requests.entry((row, route)).or_default().push(unit);
            }
        }
        let this = &*self;
        let ask = |((row, _), units): ((usize, Option<String>), Vec<usize>)| async move {
            let question = |unit: &usize| {
                let unit = &this.units[*unit];
                (unit.id.clone(), unit.question().clone())
            };
            let request = Request {
                state: this.rows[row].input.state.clone(),
                questions: Arc::new(units.iter().map(question).collect()),
            };
            let heard = opinions(&**this.decider.model(), &request).await;
            Ok((row, units, spare(heard.map_err(|error| this.blame(error)))?))
        };
        let width = self.decider.model().abilities().concurrency;
        let requests = requests.into_iter().collect();
        let replies = self.each("asking the model", width, requests, ask).await?;
        for (row, units, heard) in replies {
            let (reply, heard) = heard.unzip();
            if let Some(reply) = reply.filter(|_| !self.fits_heads()) {
                self.reported_model.get_or_insert(reply.model);
            }
            let silence = std::iter::repeat(Opinion {
                answer: Answer::Refused,
                logits: Vec::new(),
            });
            let heard = heard.into_iter().flatten().chain(silence);
            (self.opinions).extend(units.into_iter().map(|unit| (row, unit)).zip(heard));
        }
        Ok(())
    }

    fn blame(&self, error: ModelError) -> Error {
        Error::of_model(self.decider.model().name(), error)
    }
}
