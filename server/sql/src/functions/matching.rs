//! Which overload a call means, or why none fits.

use std::cmp::Ordering;

use smallvec::SmallVec;

use super::{Function, Overload, Parameter, Pattern, Presence, Trait};
use crate::types::{Conflict, Operand, Property, Type, supertype};

#[derive(Clone, Debug)]
pub struct Argument<'a> {
    /// The name before its `=>`.
    pub name: Option<&'a str>,
    pub given: Given<'a>,
}

#[derive(Clone, Debug)]
pub enum Given<'a> {
    Value(Operand<'a>),
    /// With what its body gives.
    Lambda(Operand<'a>),
    DatePart,
    /// `INTERVAL 1 DAY`, which is a value too.
    Step,
    NormalForm,
}

#[derive(Debug)]
pub struct Chosen<'f> {
    pub overload: &'f Overload,
    /// The parameter of each argument.
    pub parameters: SmallVec<[&'f Parameter; 4]>,
    /// The type that `T` stands for.
    pub shared: Type,
    pub result: Type,
    /// Whether another overload may be meant, as the type of an argument is unknown.
    pub is_open: bool,
    cost: u32,
}

/// Why no overload fits. Each `argument` is a position in the call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Misfit {
    Count,
    UnknownName {
        argument: usize,
    },
    /// It is given twice, or has no name after one that has.
    Misplaced {
        argument: usize,
    },
    /// `expected` is what the overloads that fit the arguments before it take there.
    Mismatch {
        argument: usize,
        expected: Vec<Pattern>,
    },
    Conflict(Conflict),
    Lacks {
        argument: usize,
        property: Property,
    },
}

impl Function {
    /// The overload that converts least, and among equals the first.
    pub fn choose(&self, arguments: &[Argument]) -> Result<Chosen<'_>, Misfit> {
        let has_unknown = arguments.iter().any(|argument| !argument.given.is_known());
        let (mut best, mut nearest): (Option<Chosen>, _) = (None, Misfit::Count);
        for (position, overload) in self.overloads().iter().enumerate() {
            match (self.try_overload(overload, position, arguments), &mut best) {
                (Ok(fit), _) if fit.cost == 0 && !has_unknown => return Ok(fit),
                (Ok(fit), None) => best = Some(fit),
                (Ok(fit), Some(best)) if has_unknown => {
                    best.is_open = true;
                    if best.result != fit.result {
                        best.result = Type::Unknown;
                    }
                }
                (Ok(fit), Some(best)) if fit.cost < best.cost => *best = fit,
                (Err(refusal), None) => nearest = nearest.or_nearer(refusal),
                (_, Some(_)) => {}
            }
        }
        best.ok_or(nearest)
    }

    /// The overloads that a call could still come to fit, of which only these arguments are written so far.
    pub fn candidates(&self, arguments: &[Argument]) -> Vec<Chosen<'_>> {
        let fits = self.overloads().iter().enumerate().filter_map(|(position, overload)| {
            self.fit(overload, position, self.assign(overload, arguments).ok()?, arguments).ok()
        });
        let mut fits: Vec<_> = fits.collect();
        fits.sort_by_key(|fit| fit.cost);
        fits
    }

    fn try_overload<'f>(
        &self,
        overload: &'f Overload,
        position: usize,
        arguments: &[Argument],
    ) -> Result<Chosen<'f>, Misfit> {
        let parameters = self.assign(overload, arguments)?;
        let count = |presence| {
            let declared = overload.parameters.iter().filter(|parameter| parameter.presence == presence).count();
            (parameters.iter().filter(|parameter| parameter.presence == presence).count(), declared)
        };
        let ((required, all_required), (repeated, group)) = (count(Presence::Required), count(Presence::Repeated));
        if required < all_required || !repeated.is_multiple_of(group) {
            return Err(Misfit::Count);
        }
        self.fit(overload, position, parameters, arguments)
    }

    /// Gives each argument its parameter.
    fn assign<'f>(
        &self,
        overload: &'f Overload,
        arguments: &[Argument],
    ) -> Result<SmallVec<[&'f Parameter; 4]>, Misfit> {
        static UNLISTED: Parameter = Parameter::UNLISTED;
        let mut assigned = SmallVec::<[&Parameter; 4]>::new();
        for (argument, Argument { name, .. }) in arguments.iter().enumerate() {
            let parameter = match name {
                None if argument > 0 && arguments[argument - 1].name.is_some() => {
                    return Err(Misfit::Misplaced { argument });
                }
                None => {
                    let parameter = overload.parameter_at(argument).map(|position| &overload.parameters[position]);
                    parameter.filter(|it| !it.is_named || self.has(Trait::NamesAreOptional)).ok_or(Misfit::Count)?
                }
                Some(name) => {
                    match overload.parameters.iter().find(|it| it.is_named && it.name.eq_ignore_ascii_case(name)) {
                        Some(found) if assigned.iter().any(|it| it.name == found.name) => {
                            return Err(Misfit::Misplaced { argument });
                        }
                        Some(found) => found,
                        None if self.has(Trait::TakesOtherNames) => &UNLISTED,
                        None => return Err(Misfit::UnknownName { argument }),
                    }
                }
            };
            assigned.push(parameter);
        }
        Ok(assigned)
    }

    fn fit<'f>(
        &self,
        overload: &'f Overload,
        position: usize,
        parameters: SmallVec<[&'f Parameter; 4]>,
        arguments: &[Argument],
    ) -> Result<Chosen<'f>, Misfit> {
        let mismatch = |argument: usize| Misfit::Mismatch { argument, expected: vec![parameters[argument].of.clone()] };
        let (mut cost, mut variables) = (0_u32, Variables::default());
        for (argument, (parameter, Argument { given, .. })) in parameters.iter().zip(arguments).enumerate() {
            let added = variables.take(argument, &parameter.of, given).ok_or_else(|| mismatch(argument))?;
            let is_text = matches!(given, Given::Value(Operand::Text(_)));
            if added > 0
                && (self.has(Trait::CoercesNothing) || is_text && position > 0 && self.has(Trait::ReadsTextOnlyFirst))
            {
                return Err(mismatch(argument));
            }
            cost = cost.saturating_add(added);
        }
        if let Some(argument) = unasked_decimal(&parameters, arguments) {
            return Err(mismatch(argument));
        }
        let shared = variables.shared_type(overload.property)?;
        if let Some((argument, Type::Array(_))) = variables.lambda_result {
            return Err(Misfit::Lacks { argument, property: Property::NoArray });
        }
        let lambda_result = variables.lambda_result.map_or(Type::Unknown, |(_, of)| of);
        let result = overload.result.to_type(&shared, &lambda_result);
        Ok(Chosen { overload, parameters, shared, result, is_open: false, cost })
    }
}

/// An overload for NUMERIC or BIGNUMERIC is only for calls that have one: `ROUND(1)` is a FLOAT64, and `MOD(1, 1.5)`
/// an error. Gives the first argument that would have been turned into one.
fn unasked_decimal(parameters: &[&Parameter], arguments: &[Argument]) -> Option<usize> {
    let is_decimal = |parameter: &&Parameter| matches!(parameter.of, Pattern::Exact(Type::Numeric | Type::BigNumeric));
    let asks = |argument: &Argument| {
        matches!(argument.given, Given::Value(Operand::Of(Type::Numeric | Type::BigNumeric | Type::Unknown)))
    };
    parameters.iter().position(is_decimal).filter(|_| !arguments.iter().any(asks))
}

impl Given<'_> {
    fn is_known(&self) -> bool {
        if let Self::Value(operand) | Self::Lambda(operand) = self { operand.is_known() } else { true }
    }
}

/// What the arguments say of `T` and `U`, each with the position of the argument.
#[derive(Default)]
struct Variables<'g, 'a> {
    values: SmallVec<[(usize, &'g Operand<'a>); 4]>,
    /// The elements of arrays and ranges, which are never converted.
    elements: SmallVec<[(usize, &'g Type); 2]>,
    lambda_result: Option<(usize, Type)>,
}

impl<'g, 'a> Variables<'g, 'a> {
    /// The cost of an argument, if it has the shape that its parameter needs.
    fn take(&mut self, argument: usize, pattern: &Pattern, given: &'g Given<'a>) -> Option<u32> {
        static INTERVAL: Operand = Operand::Of(Type::Interval);
        let (pattern, operand) = match (pattern, given) {
            (Pattern::DatePart, Given::DatePart)
            | (Pattern::Step, Given::Step)
            | (Pattern::NormalForm, Given::NormalForm) => return Some(0),
            (Pattern::Lambda(result), Given::Lambda(body)) => (&**result, body),
            (_, Given::Step) => (pattern, &INTERVAL),
            (_, Given::Value(operand)) => (pattern, operand),
            _ => return None,
        };
        match (pattern, operand) {
            (Pattern::Exact(of), _) => return operand.cost(of),
            (Pattern::Shared, _) => self.values.push((argument, operand)),
            (Pattern::LambdaResult, _) => self.lambda_result = Some((argument, operand.own_type())),
            (Pattern::Array(element), Operand::Of(Type::Array(of)))
            | (Pattern::Range(element), Operand::Of(Type::Range(of))) => {
                self.elements.extend((**element == Pattern::Shared).then_some((argument, &**of)));
            }
            (Pattern::Array(_) | Pattern::Range(_), Operand::Of(Type::Unknown)) => {
                self.elements.push((argument, &Type::Unknown))
            }
            (Pattern::Any, _)
            | (_, Operand::Of(Type::Unknown))
            | (Pattern::Array(_), Operand::Null | Operand::EmptyArray) => {}
            (Pattern::Range(_), Operand::Null) if !self.elements.is_empty() => {}
            (Pattern::Printable, _) => {
                let of = operand.own_type();
                return (of.casts_to(&Type::String) && !matches!(of, Type::Bytes | Type::Range(_))).then_some(0);
            }
            _ => return None,
        }
        Some(0)
    }

    fn shared_type(&self, property: Option<Property>) -> Result<Type, Misfit> {
        let known_element = self.elements.iter().find(|(_, of)| **of != Type::Unknown);
        let shared = match known_element.or(self.elements.first()) {
            Some(&(settled, element)) => {
                let odd_element = self.elements.iter().find(|(_, of)| !of.is_equivalent(element)).map(|(odd, _)| odd);
                let odd_value = self.values.iter().find(|(_, value)| !value.coerces_to(element)).map(|(odd, _)| odd);
                if let Some(&odd) = odd_element.or(odd_value) {
                    return Err(Misfit::Conflict(Conflict { settled, odd }));
                }
                element.clone()
            }
            None if self.values.is_empty() => return Ok(Type::Int),
            None => {
                let values: SmallVec<[_; 4]> = self.values.iter().map(|(_, value)| *value).collect();
                supertype(&values).map_err(|Conflict { settled, odd }| {
                    Misfit::Conflict(Conflict { settled: self.values[settled].0, odd: self.values[odd].0 })
                })?
            }
        };
        let Some(property) = property.filter(|property| !shared.has(*property)) else { return Ok(shared) };
        let value =
            self.values.iter().find(|(_, value)| !value.own_type().has(property)).map(|(argument, _)| *argument);
        Err(Misfit::Lacks { argument: value.or(known_element.map(|(argument, _)| *argument)).unwrap_or(0), property })
    }
}

impl Misfit {
    /// The refusal of the overload that came nearest to fitting, which is the one that the author most likely meant.
    fn or_nearer(self, other: Self) -> Self {
        match (self.progress().cmp(&other.progress()), self, other) {
            (Ordering::Less, _, other) => other,
            (Ordering::Equal, Self::Mismatch { argument, mut expected }, Self::Mismatch { expected: more, .. }) => {
                let new = more.into_iter().find(|pattern| !expected.contains(pattern));
                expected.extend(new);
                Self::Mismatch { argument, expected }
            }
            (_, own, _) => own,
        }
    }

    fn progress(&self) -> (u8, usize) {
        match *self {
            Self::Count => (0, 0),
            Self::UnknownName { argument } | Self::Misplaced { argument } => (1, argument),
            Self::Mismatch { argument, .. } => (2, argument),
            Self::Conflict(_) | Self::Lacks { .. } => (3, 0),
        }
    }
}
