//! The English word classes that the rewriting rules need. Words are given in lower case.

use std::collections::HashSet;
use std::sync::LazyLock;

/// A set of words, written with white space between them.
pub(crate) type Class = LazyLock<HashSet<&'static str>>;

macro_rules! class {
    ($words:expr) => {
        std::sync::LazyLock::new(|| $words.split_whitespace().collect())
    };
}

pub(crate) use class;

pub static BE: Class = class!("is are was were am");
pub static DO: Class = class!("do does did");
pub static HAVE: Class = class!("has have had");
pub static MODALS: Class = class!("can could should shall will would must might may");
pub static WH: Class = class!("what which who whom whose when where why how");
pub static ARTICLES: Class = class!("a an the");
pub static DETERMINERS: Class = class!(
    "a an the this that these those my your his her its our their any some each every all no \
     another either both"
);
pub static PRONOUNS: Class = class!(
    "it there they he she i you we anyone anybody anything someone somebody something everyone \
     everybody everything nobody nothing"
);
pub static PREPOSITIONS: Class = class!(
    "about above across after against around at before behind below between by during for from in \
     inside into like near of off on out outside over past through to toward towards under up with \
     within without"
);
pub static ADVERBS: Class = class!(
    "not already also still ever never just even now very too so quite rather somewhat more less \
     most only always often currently"
);

/// Nouns for the thing that is judged.
pub static TEXTS: Class = class!(
    "text message email e-mail mail sms tweet post comment review ticket request prompt input \
     sentence passage paragraph document article headline note report reply response answer \
     question query conversation chat transcript content statement feedback excerpt snippet item \
     entry record log utterance letter story description submission summary output"
);

/// Nouns for whoever wrote it.
pub static WRITERS: Class = class!(
    "user customer sender writer author client caller speaker reviewer person reporter requester \
     patient tenant guest applicant candidate employee student assistant agent model human"
);

/// Nouns that end a compound such as `the support team`.
pub static GROUPS: Class = class!("team desk department staff line service system");

pub static ADJECTIVES: Class = class!(
    "able afraid angry bad benign biased blank brief broken busy calm clean clear complete correct \
     dead down due eligible empty fair fake false fine free friendly funny genuine good great grave \
     happy hard high hostile ill important incomplete incorrect invalid irrelevant late legit \
     legitimate likely long lost low mad mild minor major new nice nsfw obscene off-topic old \
     on-topic open overdue poor polite present private profane racist ready real relevant right \
     risky rude sad safe satisfied secure severe sexist short sick slow spam spammy stuck sure \
     true unable unclear unfair unhappy unsafe upset urgent vague valid violent vulgar worth wrong \
     appropriate inappropriate accurate inaccurate fraudulent confident consistent compliant \
     neutral critical formal informal legal illegal personal political medical financial technical \
     factual sexual confidential professional unprofessional ethical unethical normal emotional \
     toxic sarcastic ironic specific public simple complex easy difficult medium moderate mixed \
     excellent terrible awful average okay ok impolite explicit"
);

/// Verbs that seldom end a subject as nouns.
pub static VERBS: Class = class!(
    "accept accuse acknowledge add admit advertise advise affect agree allow announce apologise \
     apologize appear apply approve argue arrive ask assign attach avoid be believe belong break \
     bring buy calculate cancel choose come compare complain confirm consider constitute contain \
     contradict convert convey create criticise criticize decide define delete deny depend describe \
     deserve disagree disclose discuss dislike do encourage enjoy escalate exceed exist expect \
     explain expose express fail feel find follow get give go happen harass hate have hear identify \
     ignore imply improve include indicate inquire enquire instruct insult intend invite involve \
     justify keep know lack learn leave like look lose love make mean meet mention notify obey occur \
     pay pose prefer pretend prevent promote propose prove provide qualify raise read receive \
     recommend refer reflect refuse reject relate remain remind remove renew represent require \
     rerun resolve restore retry reveal satisfy say see seek seem sell send solve speak specify \
     suffer suggest summarise summarize take talk teach tell thank think threaten translate try \
     understand unsubscribe urge verify violate want warrant wish write"
);

/// Verbs that are often nouns too.
pub static NOUN_VERBS: Class = class!(
    "address answer attack attempt blame block book call cause change charge check cite claim close \
     concern contact count cover crash demand display dispute end experience express feature file \
     fit fix flag focus freeze handle harm help issue leak link list log match name need offer open \
     order page pass plan play point praise promise quote rate reference refund reply report \
     request reserve reset respond restart return review risk roll route run schedule search set \
     share show sign sound start state stop support switch target track transfer turn update upgrade \
     use wait work"
);

/// Each irregular verb with its past tense and past participle.
const IRREGULAR: &str = "be was been,break broke broken,bring brought brought,buy bought bought,\
    choose chose chosen,come came come,do did done,feel felt felt,find found found,\
    freeze froze frozen,get got got,give gave given,go went gone,have had had,hear heard heard,\
    hurt hurt hurt,keep kept kept,know knew known,leave left left,lose lost lost,make made made,\
    mean meant meant,meet met met,pay paid paid,read read read,run ran run,say said said,\
    see saw seen,seek sought sought,sell sold sold,send sent sent,set set set,show showed shown,\
    speak spoke spoken,steal stole stolen,take took taken,tell told told,think thought thought,\
    understand understood understood,write wrote written,stop stopped stopped,\
    plan planned planned,occur occurred occurred,admit admitted admitted,reset reset reset,\
    transfer transferred transferred,refer referred referred,prefer preferred preferred";

fn irregular() -> impl Iterator<Item = Vec<&'static str>> {
    IRREGULAR.split(',').map(|row| row.split(' ').collect())
}

pub fn is_auxiliary(word: &str) -> bool {
    [&BE, &DO, &HAVE, &MODALS].iter().any(|c| c.contains(word))
}

pub fn is_verb(word: &str) -> bool {
    VERBS.contains(word) || NOUN_VERBS.contains(word)
}

/// The verb behind a form such as `asks`.
pub fn stem_of_present(word: &str) -> Option<String> {
    let stems = [("ies", "y"), ("es", ""), ("s", "")].into_iter();
    let mut stems = stems.filter_map(|(end, to)| Some(format!("{}{to}", word.strip_suffix(end)?)));
    stems.find(|stem| is_verb(stem))
}

/// A past tense or past participle.
pub fn is_past(word: &str) -> bool {
    (word.len() > 3 && word.ends_with("ed") && !word.ends_with("eed"))
        || irregular().any(|forms| forms[1..].contains(&word))
}

pub fn is_gerund(word: &str) -> bool {
    word.len() > 4 && word.ends_with("ing") && !word.ends_with("thing")
}

pub fn is_adverb(word: &str) -> bool {
    ADVERBS.contains(word)
        || (word.len() > 5 && word.ends_with("ly") && !is_verb(word) && word != "family")
}

pub fn is_adjective(word: &str) -> bool {
    let endings = ["ful", "ous", "ive", "able", "ible", "less", "ical"];
    ADJECTIVES.contains(word) || (word.len() > 5 && endings.iter().any(|e| word.ends_with(e)))
}

/// A noun that usually ends a subject, in the singular or the plural.
pub fn is_head(word: &str) -> bool {
    let known = |word: &str| TEXTS.contains(word) || WRITERS.contains(word);
    known(word) || word.strip_suffix('s').is_some_and(known)
}

/// The form that goes with `it`.
pub fn present(verb: &str) -> String {
    let hisses = ["s", "x", "z", "ch", "sh", "o"];
    match (verb, after_consonant_y(verb)) {
        ("have", _) => "has".into(),
        (_, Some(stem)) => format!("{stem}ies"),
        _ if hisses.iter().any(|end| verb.ends_with(end)) => format!("{verb}es"),
        _ => format!("{verb}s"),
    }
}

pub fn past(verb: &str) -> String {
    let known = irregular().find(|forms| forms[0] == verb);
    match (known, after_consonant_y(verb)) {
        (Some(forms), _) => forms[1].into(),
        (_, Some(stem)) => format!("{stem}ied"),
        _ => format!("{}ed", verb.trim_suffix('e')),
    }
}

fn after_consonant_y(verb: &str) -> Option<&str> {
    (verb.strip_suffix('y')).filter(|stem| !stem.ends_with(['a', 'e', 'o', 'u']))
}
